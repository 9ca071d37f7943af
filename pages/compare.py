"""Two judges or versions on the same items."""

import streamlit as st

from calibration.analysis.comparison import compare
from calibration.analysis.findings import Findings
from calibration.report.document import Block, Text
from calibration.report.sections.comparison import comparison
from calibration.report.sections.items import example
from calibration.web.lead.item_picker import show_page_of
from calibration.web.lead.page import chosen_criterion, show, study_page
from calibration.web.server import worker

study = study_page("Compare")
judges = worker.ask(
    study,
    lambda f: {c: [n for n in f.study.raters if n in o.judges] for c, o in f.outcomes.items() if len(o.judges) > 1},
)
if not judges:
    show([Text("Comparing needs two judges, or two versions of one, with labels on the same criterion.")])
    st.stop()
with st.container(horizontal=True):
    criterion = chosen_criterion(list(judges)) or ""
    names = judges[criterion]
    second = st.selectbox("Compare", names, len(names) - 1, width=300)
    first = st.selectbox("With", [name for name in names if name != second], len(names) - 2, width=300)

result = worker.ask(study, lambda findings: compare(findings.outcomes[criterion], first, second))
show(comparison(result))


def described(findings: Findings, item: str, title: str) -> Block:
    return example(findings, item, title, criterion=criterion, judges=[second, first])


kind = st.segmented_control("Items of tuning cases", ["Broken", "Fixed"], default="Broken", required=True)
items = result.fixed_items if kind == "Fixed" else result.broken_items
show_page_of(study, items, described, f"{study.id} {first} {second} {criterion} {kind}", empty="There are none.")

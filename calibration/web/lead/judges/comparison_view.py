"""One judge beside another, on the same items."""

import streamlit as st

from calibration.analysis.diagnosis.comparison import compare
from calibration.analysis.findings import Findings
from calibration.report.document import Block, Text
from calibration.report.sections.comparison import comparison
from calibration.report.sections.items import example
from calibration.report.wording import words
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell import address, door
from calibration.web.lead.shell.item_picker import show_page_of
from calibration.web.lead.shell.live import show_findings
from calibration.web.lead.shell.page import show


def comparison_view(study: StudyInfo, judge: str) -> None:
    others = door.ask(study, lambda findings: _others(findings, judge))
    if not others:
        show([Text("No other judge has labels on the same criterion as this one.")])
        return
    with st.container(horizontal=True):
        criterion = address.chosen("Criterion", "criterion", list(others))
        other = address.chosen("With", "with", others[criterion], others[criterion][-1])
    show_findings(study, lambda findings: comparison(compare(findings.outcomes[criterion], other, judge)))

    def described(findings: Findings, item: str, title: str) -> Block:
        return example(findings, item, title, criterion=criterion, judges=[judge, other])

    result = door.ask(study, lambda findings: compare(findings.outcomes[criterion], other, judge))
    kind = address.switched("Items of tuning cases", "cases", ["Broken", "Fixed"])
    st.caption(
        f"Only those of tuning cases are listed, so their number can differ from the above. {words.TUNING_AND_HELD_OUT}"
    )
    items = result.fixed_items if kind == "Fixed" else result.broken_items
    show_page_of(study, items, described, empty="There are none.")


def _others(findings: Findings, judge: str) -> dict[str, list[str]]:
    """By criterion, in the order in which they came."""
    others = {
        criterion: [name for name in findings.study.raters if name in outcomes.judges and name != judge]
        for criterion, outcomes in findings.outcomes.items()
        if judge in outcomes.judges
    }
    return {criterion: names for criterion, names in others.items() if names}

"""Every item, with its id, labels and notes."""

import numpy as np
import streamlit as st

from calibration.analysis.findings import Findings
from calibration.analysis.notes.item_lists import containing, filters
from calibration.domain.study import are_tuning, facets_by_item
from calibration.report.document import Block
from calibration.report.sections import progress
from calibration.report.sections.items import example
from calibration.report.wording import words
from calibration.stats.arrays import Mask
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell import address, door
from calibration.web.lead.shell.item_picker import show_page_of
from calibration.web.lead.shell.live import show_findings


def item_browser(study: StudyInfo) -> None:
    show_findings(study, progress.contents)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = address.typed("Find an item by its id, text or notes", "find")
        ways = door.ask(study, lambda findings: list(_filters(findings)))
        chosen = address.several("Only", "only", ways, "All items")
    items = door.ask(study, lambda findings: _matching(findings, text, chosen))
    st.caption(f"Judges' labels are shown on tuning cases only. {words.TUNING_AND_HELD_OUT}")
    show_page_of(study, items, _described, empty="No item matches.")


def _filters(findings: Findings) -> dict[str, Mask]:
    return findings.kept("filters", lambda: filters(findings))


def _matching(findings: Findings, text: str, chosen: list[str]) -> list[str]:
    items = findings.study.items.index
    among = np.ones(len(items), bool)
    for name in chosen:
        among &= _filters(findings).get(name, False)
    return containing(findings.study, list(items[among]), text)


def _described(findings: Findings, item: str, place: str) -> Block:
    study = findings.study
    is_tuning = are_tuning(study)[study.items.index.get_loc(item)]
    facets = findings.kept("facets", lambda: facets_by_item(study)).loc[item].dropna()
    about = [place, f"item {item}", "tuning case" if is_tuning else "held-out case"]
    about += [f"{name}: {value}" for name, value in facets.items()]
    judges = [found.judge for found in findings.latest_judges()] if is_tuning else []
    return example(findings, item, " · ".join(about), judges=judges, with_systems=True)

"""Stepping through a list of items, and giving the lead's own answer to one."""

from collections.abc import Callable

import streamlit as st

from calibration.analysis.findings import Findings
from calibration.analysis.notes.item_lists import containing
from calibration.domain.rubric import Criterion
from calibration.domain.study import Study, are_pairs, are_tuning
from calibration.report.document import Block, Text
from calibration.report.sections.items import example
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell import address, door
from calibration.web.lead.shell.page import show

_PAGE = 5


def pick_item(study: StudyInfo, items: Callable[[Findings], list[str]], key: str, *, empty: str) -> str | None:
    """Stays on the same item while votes change the list, so that an answer never lands on another."""
    key = f"{key} {study.id}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input("Find an item by its text or id", key=f"{key} search", width=400)
        found = door.ask(study, lambda findings: containing(findings.study, items(findings), text))
        step = -st.button("Previous", f"{key} previous") + st.button("Next", f"{key} next") if found else 0
        if found:
            item = st.query_params.get("item")
            place = min(st.session_state.get(key, 0), len(found) - 1)
            if item in found:
                place = (found.index(item) + step) % len(found)
            st.session_state[key] = place
            st.query_params["item"] = found[place]
            st.text(f"{place + 1:,} of {len(found):,}")
    if not found:
        show([Text("No item here has that text." if text else empty)])
    return found[place] if found else None


def show_item(study: StudyInfo, item: str) -> None:
    """Blind, with the reviewers' labels and notes."""
    raw = st.toggle("Raw text")
    show([door.ask(study, lambda findings: example(findings, item, _caution(findings.study, item)))], raw=raw)


def _caution(study: Study, item: str) -> str:
    is_tuning = are_tuning(study)[study.items.index.get_loc(item)]
    return f"Item {item}" if is_tuning else f"Item {item}. A held-out case: do not word a judge or the rubric from it."


def show_page_of(
    study: StudyInfo, items: list[str], describe: Callable[[Findings, str, str], Block], *, empty: str
) -> None:
    """A few of `items` at a time. `describe` gets an item and its title."""
    if not items:
        return show([Text(empty)])
    with st.container(horizontal=True, vertical_alignment="center"):
        start = address.first_on_the_page(len(items), _PAGE)
        raw = st.toggle("Raw text")
    titled = [(item, f"{n:,} of {len(items):,}") for n, item in enumerate(items[start : start + _PAGE], start + 1)]
    return show(door.ask(study, lambda findings: [describe(findings, *entry) for entry in titled]), raw=raw)


def _asked(findings: Findings, item: str) -> list[tuple[Criterion, int]]:
    study = findings.study
    criteria = study.rubric.criteria_for(pair=bool(are_pairs(study.items.loc[[item]]).all()))
    return [(c, int(findings.outcomes[c.name].rulings[study.items.index.get_loc(item)])) for c in criteria]


def lead_answers(study: StudyInfo, item: str, key: str) -> dict[str, str]:
    """The level chosen for each criterion that has one, starting from the rulings so far."""
    answers = {}
    for criterion, ruled in door.ask(study, lambda findings: _asked(findings, item)):
        show([Text(f"{criterion.name}: {criterion.asked}")])
        names = {level: criterion.in_words(level) for level in criterion.order}
        names |= {level: f"{names[level]}: {text}" for level, text in criterion.levels.items() if text}
        answers[criterion.name] = st.selectbox(
            "Your answer",
            criterion.order,
            ruled if ruled >= 0 else None,
            names.__getitem__,
            key=f"{key} {study.id} {item} {criterion.name}",
            label_visibility="collapsed",
            placeholder="Your answer",
        )
    return {name: level for name, level in answers.items() if level}

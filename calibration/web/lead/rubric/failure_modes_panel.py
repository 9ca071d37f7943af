"""The failure modes: how often each occurs, and making one a criterion."""

import streamlit as st

from calibration.domain.exploring import EXPLORING, criterion_against
from calibration.domain.study import FailureMode
from calibration.report.document import Heading, Text
from calibration.report.sections.failure_modes import failure_modes
from calibration.store.database.connection import writing
from calibration.store.review.failure_modes import link_to_criterion, merge_mode, remove_mode, rename_mode
from calibration.store.rubric_edits import RubricEdit, save_rubric
from calibration.store.study.studies import StudyInfo
from calibration.support.errors import InputError, quote
from calibration.web.lead.shell import door
from calibration.web.lead.shell.live import show_findings
from calibration.web.lead.shell.page import done, problems_shown, show


def failure_modes_panel(study: StudyInfo, modes: list[FailureMode]) -> None:
    if not modes:
        return
    show([Heading("Failure modes", 3)])
    show_findings(study, failure_modes)
    for mode in modes:
        key = f"mode {study.id} {mode.name}"
        name, making, more = st.columns([4, 3, 3], vertical_alignment="center")
        with name:
            show([Text(mode.name)])
        with making, problems_shown():
            if mode.criterion:
                show([Text(f"It is the criterion {quote(mode.criterion)}.", quiet=True)])
            elif st.button("Make it a criterion", f"{key} make", type="primary"):
                _make_a_criterion(study, mode)
        with more.popover("Rename, merge or remove", key=f"{key} more"), problems_shown():
            _change(study, mode, [other.name for other in modes if other != mode], key)


def _make_a_criterion(study: StudyInfo, mode: FailureMode) -> None:
    """The exploring question has then done its work, and makes way."""
    rubric = door.ask(study, lambda findings: findings.study.rubric)
    if any(criterion.name.casefold() == mode.name.casefold() for criterion in rubric.criteria):
        raise InputError(f"The rubric already has {quote(mode.name)}. Rename this failure mode first.")
    kept = [criterion for criterion in rubric.criteria if criterion.name != EXPLORING.name]
    criterion = criterion_against(mode.name)
    with door.database() as db, writing(db):
        save_rubric(db, study.id, RubricEdit(rubric, rubric.with_criteria([*kept, criterion])))
        link_to_criterion(db, study.id, mode.name)
    replaced = (
        "It takes the place of the exploring question, whose notes stay. " if len(kept) < len(rubric.criteria) else ""
    )
    done(f"Added: {criterion.question}", f"{replaced}Reword or remove it under Criteria. It needs a round of labels.")


def _change(study: StudyInfo, mode: FailureMode, others: list[str], key: str) -> None:
    name = st.text_input("Name", mode.name, key=f"{key} name")
    if st.button("Rename", f"{key} rename"):
        with problems_shown(), door.database() as db:
            rename_mode(db, study.id, mode.name, name)
            done(f"It is now named {quote(name.strip())}.")
    if others:
        into = st.selectbox("Move its notes into", others, None, key=f"{key} into")
        if st.button("Merge the two", f"{key} merge", disabled=into is None) and into:
            with door.database() as db:
                merge_mode(db, study.id, mode.name, into)
            done(f"Merged {quote(mode.name)} into {quote(into)}.")
    st.caption("Removing it keeps its notes, and any criterion that was made of it.")
    if st.button("Remove it", f"{key} remove"):
        with door.database() as db:
            remove_mode(db, study.id, mode.name)
        done(f"Removed {quote(mode.name)}.")

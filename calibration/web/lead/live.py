"""Results that follow new votes by themselves. Only they are drawn again, so nothing else on the page moves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import streamlit as st

from calibration.analysis.findings import Findings
from calibration.report.document import Block, Text
from calibration.store.studies import StudyInfo, study_by_id, study_exists
from calibration.web.lead.page import current_lead, database, problems_shown, show
from calibration.web.server import worker

Result = TypeVar("Result")
_SECONDS = 3


@dataclass
class _Followed(Generic[Result]):
    study: StudyInfo
    question: Callable[[Findings], Result]
    draw: Callable[[Result], None]
    answer: Result


def follow(study: StudyInfo, question: Callable[[Findings], Result], draw: Callable[[Result], None]) -> None:
    _redraw(_Followed(study, question, draw, worker.ask(study, question)))


@st.fragment(run_every=_SECONDS)
def _redraw(followed: _Followed[Any]) -> None:
    current_lead()
    with problems_shown():
        with database() as db:
            study = study_by_id(db, followed.study.id) if study_exists(db, followed.study.id) else None
        # After a change of shape, what the page has chosen may be gone.
        if study is None or study.reshaped != followed.study.reshaped:
            st.rerun()
        if study.revision != followed.study.revision:
            followed.answer = worker.ask(study, followed.question)
            followed.study = study
        followed.draw(followed.answer)


@st.fragment(run_every=_SECONDS)
def keep_drawing(draw: Callable[[], None]) -> None:
    """For what is read straight from the database, and quickly."""
    current_lead()
    with problems_shown():
        draw()


def show_findings(study: StudyInfo, section: Callable[[Findings], Sequence[Block]], *, empty: str = "") -> None:
    otherwise = [Text(empty)] if empty else []
    follow(study, section, lambda blocks: show(blocks or otherwise))

"""A way to start for a study that has no rubric."""

from collections.abc import Callable

import streamlit as st

from calibration.domain.exploring import EXPLORING
from calibration.store.rubric_edits import RubricEdit, save_rubric
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell import door


def exploring_offer(study: StudyInfo, started: Callable[[], None]) -> None:
    rubric = door.ask(study, lambda findings: findings.study.rubric)
    if rubric.criteria:
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            "**Not sure what to ask yet?** Reviewers can just call each response good or bad, and say what is wrong. "
            "You then turn their notes into criteria."
        )
        if st.button("Start by exploring"):
            with door.database() as db:
                save_rubric(db, study.id, RubricEdit(rubric, rubric.with_criteria([EXPLORING])))
            started()

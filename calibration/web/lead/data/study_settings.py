"""Renaming, closing and deleting a study."""

import streamlit as st

from calibration.report.document import Heading, Table
from calibration.store.loading import load_rounds
from calibration.store.study import studies
from calibration.store.study.deleting import delete_study
from calibration.store.study.studies import StudyInfo
from calibration.support.errors import quote
from calibration.web.lead.shell import door
from calibration.web.lead.shell.long_work import with_progress
from calibration.web.lead.shell.page import done, forget_study, problems_shown, show


def study_settings(study: StudyInfo) -> None:
    with problems_shown(), door.database() as db:
        name = st.text_input("Name", study.name, key=f"name {study.id} {study.name}", width=500)
        if st.button("Rename"):
            studies.rename_study(db, study.id, name)
            done("Renamed.")
        with st.popover("Reopen for review" if study.closed else "Close to review"):
            st.write(
                "Reviewers get items again." if study.closed else "Reviewers get no more items. You can reopen it."
            )
            if st.button("Yes, reopen" if study.closed else "Yes, close"):
                studies.update_study(db, study.id, closed=not study.closed)
                done()
        confirmed = st.text_input(
            "To delete the study and all its labels for good, type its name", key=f"delete {study.id}"
        )
        if st.button("Delete this study", disabled=confirmed.strip() != study.name):
            with_progress("Deleting", lambda other: delete_study(other, study.id))
            forget_study()
            done(f"Deleted {quote(study.name)}.", then="home")
    _all_studies()


def _all_studies() -> None:
    rows = []
    with door.database() as db:
        for study in studies.all_studies(db):
            rounds = load_rounds(db, study.id)
            reviews = f"{rounds[-1].done:,} of {rounds[-1].planned:,}" if rounds else "not open"
            rows.append([study.name, "closed" if study.closed else reviews])
    if len(rows) > 1:
        show([Heading("All studies", 3), Table(["Study", "Reviews done in the latest round"], rows)])

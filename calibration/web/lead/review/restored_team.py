"""In a restored backup, links stay off until a lead has checked who should still have one."""

import streamlit as st

from calibration.report.document import Card
from calibration.store import people
from calibration.support.errors import listed
from calibration.web.lead.shell import door
from calibration.web.lead.shell.page import done, link_to, show

_TITLE = "This database was restored from a backup."


def restored_notice(study_id: int) -> None:
    with door.database() as db:
        is_waiting = people.suspended_people(db, study_id) or people.suspended_people(db, None)
    if is_waiting:
        show([Card(_TITLE, "People's links stay off until you confirm the team.", "unproven")])
        link_to("reviewing", "Confirm the team", tab="Team")


def confirm_team(study_id: int | None) -> None:
    """For a study's reviewers or, with None, the leads."""
    with door.database() as db:
        waiting = people.suspended_people(db, study_id)
        if not waiting:
            return
        advice = (
            f"The links of {listed([person.name for person in waiting], len(waiting))} are off. First revoke anyone "
            "who has left since the backup was taken, and replace any link that was replaced since."
        )
        show([Card(_TITLE, advice, "unproven")])
        role = "leads" if study_id is None else "reviewers"
        if st.button(f"Switch these {role}' links on", type="primary"):
            people.confirm_people(db, waiting)
            done(f"The {role}' links work again.")

"""Invite links for reviewers and leads."""

from functools import partial

import streamlit as st

from calibration.report.document import Text
from calibration.store import people
from calibration.store.people import Person
from calibration.store.review.lead_decisions import reviewer_progress
from calibration.store.review.rounds import current_round
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.review.invite_form import forget_link, invite_form
from calibration.web.lead.review.restored_team import confirm_team
from calibration.web.lead.shell import door
from calibration.web.lead.shell.live import keep_drawing
from calibration.web.lead.shell.page import done, show
from calibration.web.server.address import join_link, review_path


def review_button(study: StudyInfo) -> None:
    with door.database() as db:
        is_open = current_round(db, study.id) is not None and not study.closed
    if is_open:
        st.link_button("Review it yourself", review_path(study.id, door.current_lead().id))
    elif study.closed:
        show([Text("This study is closed to review. Data has the switch that reopens it.")])


def team_view(study: StudyInfo) -> None:
    review_button(study)
    for title, study_id in (("Reviewers of this study", study.id), ("Leads", None)):
        st.subheader(title, anchor=False)
        if study_id is None:
            st.caption("A lead sees every study, its systems and its results.")
        with st.container():
            confirm_team(study_id)
            invite_form(study_id)
        keep_drawing(partial(_rows, study, study_id))


def _rows(study: StudyInfo, team_of: int | None) -> None:
    me = door.current_lead()
    with door.database() as db:
        progress = reviewer_progress(db, study.id)
        team = people.team(db, team_of)
    for person in team:
        _row(person, progress.get(person.name.casefold(), (0, 0)), is_me=person.id == me.id)


def _row(person: Person, progress: tuple[int, int], *, is_me: bool) -> None:
    """Each action asks first, and answers in the same box, so that no row moves."""
    finished, skipped = progress
    name, work, replacing, revoking = st.columns([3, 3, 2, 2], vertical_alignment="center")
    with name:
        show([Text(person.name + (" (you)" if is_me else "") + (" (revoked)" if person.revoked else ""))])
    work.text(f"{finished:,} done, {skipped:,} skipped")
    if is_me or person.owner:
        return
    with replacing.popover("New link", key=f"replacing {person.id}"):
        _replace(person)
    with revoking.popover("Revoke", key=f"revoking {person.id} {person.revoked}", disabled=bool(person.revoked)):
        show([Text(f"{person.name} is signed out at once. Their labels still count.")])
        if st.button("Yes, revoke", key=f"revoke {person.id}", disabled=bool(person.revoked)):
            with door.database() as db:
                people.revoke(db, person.id)
            forget_link(person.study_id, person.name)
            st.session_state.pop(f"new link {person.id}", None)
            done(f"{person.name} can no longer sign in.", "Their labels still count.")


def _replace(person: Person) -> None:
    key = f"new link {person.id}"

    def replace() -> None:
        with door.database() as db:
            st.session_state[key] = people.replace_link(db, person.id)

    if key in st.session_state:
        show([Text(f"The new link of {person.name}. Copy it now: it is not stored.")])
        st.code(join_link(st.session_state[key], st.context.url), language=None, wrap_lines=True)
    else:
        show([Text(f"The old link of {person.name} stops working.")])
        st.button("Yes, replace it", key=f"replace {person.id}", on_click=door.callback(replace))

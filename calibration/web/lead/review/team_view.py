"""Invite links for reviewers and leads."""

from functools import partial

import streamlit as st

from calibration.report.document import Card, Text
from calibration.store import people
from calibration.store.people import Person
from calibration.store.review.lead_decisions import reviewer_progress
from calibration.store.review.rounds import current_round
from calibration.store.study.studies import StudyInfo
from calibration.support.errors import listed
from calibration.web.lead.shell import door
from calibration.web.lead.shell.live import keep_drawing
from calibration.web.lead.shell.page import done, lines_of, link_to, problems_shown, show
from calibration.web.server import company_sign_in
from calibration.web.server.address import join_link, review_path

_TITLE = "This database was restored from a backup."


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
    if person.revoked:
        show([Text(f"{person.name} was revoked. A new link lets them back in.")])
    else:
        show([Text(f"The {'link above' if key in st.session_state else 'old link'} of {person.name} stops working.")])
    label = "Yes, let them back in" if person.revoked else "Yes, replace it"
    st.button(label, key=f"replace {person.id}", on_click=door.callback(replace))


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


def invite_form(study_id: int | None) -> None:
    """Invites reviewers to a study or, for None, leads."""
    role = "lead" if study_id is None else "reviewer"
    if company_sign_in.is_on():
        st.caption(f"A {role} whom you invite by their email address needs no link: they just open the app.")
    with st.form(f"invite {role}", clear_on_submit=True, border=False):
        typed = st.text_area(f"Names of the {role}s to invite, one on each line", height=80)
        asked = st.form_submit_button(f"Create {role} links", type="primary" if study_id else "secondary")
    for name in dict.fromkeys(lines_of(typed) or [""]) if asked else ():
        # One name that cannot be used holds up no other.
        with problems_shown(), door.database() as db:
            st.session_state.setdefault(f"links {study_id}", {})[name] = people.invite(db, name, study_id)
    _show_links(study_id)


def forget_link(study_id: int | None, name: str) -> None:
    """Links otherwise stay on the page until it is closed."""
    st.session_state.get(f"links {study_id}", {}).pop(name, None)


def _show_links(study_id: int | None) -> None:
    links = st.session_state.get(f"links {study_id}", {})
    if links:
        st.caption("Copy each link now and send it to its owner alone. Links are not stored, only replaced.")
    for name, token in links.items():
        who, link = st.columns([1, 4], vertical_alignment="center")
        with who:
            show([Text(name)])
        with door.database() as db:
            works = people.is_a_working_link(db, token)
        link.code(join_link(token, st.context.url) if works else "This link has been replaced.", None, wrap_lines=True)
    if links and any(host in join_link("", st.context.url) for host in ("//127.", "//localhost")):
        st.caption("These links work on this computer only. For others, start the server with `--host 0.0.0.0`.")

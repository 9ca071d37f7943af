"""Inviting people and showing their links."""

import streamlit as st

from calibration.report.document import Text
from calibration.store import people
from calibration.web.lead.shell import door
from calibration.web.lead.shell.page import lines_of, problems_shown, show
from calibration.web.server.address import join_link


def invite_form(study_id: int | None) -> None:
    """Invites reviewers to a study or, for None, leads."""
    role = "lead" if study_id is None else "reviewer"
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

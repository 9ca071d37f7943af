"""Invite links for reviewers and leads."""

import streamlit as st

from calibration.report.document import Text
from calibration.store import people
from calibration.store.lead_decisions import reviewer_progress
from calibration.web.lead.invite_form import invite_form, keep_link
from calibration.web.lead.page import current_lead, database, done, show, study_page
from calibration.web.lead.restored_team import confirm_team

study = study_page("Team")
me = current_lead()

for title, study_id in (("Reviewers of this study", study.id), ("Leads", None)):
    st.subheader(title, anchor=False)
    if study_id is None:
        st.caption("A lead sees every study, its systems and its results.")
    confirm_team(study_id)
    invite_form(study_id)
    with database() as db:
        progress = reviewer_progress(db, study.id)
        for person in people.team(db, study_id):
            finished, skipped = progress.get(person.name.casefold(), (0, 0))
            name, work, replace, revoke = st.columns([3, 3, 2, 2], vertical_alignment="center")
            title = person.name
            if person.id == me.id:
                title += " (you)"
            if person.revoked:
                title += " (revoked)"
            with name:
                show([Text(title)])
            work.text(f"{finished:,} done, {skipped:,} skipped")
            if person.id == me.id or person.owner:
                continue
            if replace.button("New link", key=f"replace {person.id}", help="The old link stops working."):
                keep_link(study_id, person.name, people.replace_link(db, person.id))
                done()
            if revoke.button("Revoke", key=f"revoke {person.id}", disabled=bool(person.revoked)):
                people.revoke(db, person.id)
                keep_link(study_id, person.name, None)
                done(f"{person.name} can no longer sign in.", "Their labels still count.")

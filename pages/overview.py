"""A study's progress, and opening it for review."""

import streamlit as st

from calibration.report.document import Heading, Table, Text
from calibration.report.sections import progress
from calibration.store import studies
from calibration.store.loading import load_rounds
from calibration.web.lead.page import (
    current_lead,
    database,
    done,
    forget_study,
    page_file,
    problems_shown,
    show,
    show_findings,
    study_page,
)
from calibration.web.lead.restored_team import restored_notice
from calibration.web.lead.round_form import round_form
from calibration.web.server import worker
from calibration.web.server.address import review_path

study = study_page("Overview")
with database() as db:
    rounds = [(other, load_rounds(db, other.id)) for other in studies.all_studies(db)]
opened = next(found for other, found in rounds if other.id == study.id)

show([Heading(study.name)])
restored_notice(study.id)
show_findings(study, lambda f: [*progress.contents(f), *progress.verdict_grid(f), *progress.rounds(f)])
with st.container(horizontal=True, vertical_alignment="center"):
    if opened and not study.closed:
        st.link_button("Review it yourself", review_path(study.id, current_lead().id), type="primary")
    st.page_link(page_file("team"), label="Invite reviewers", icon=":material/group:")
    st.page_link(page_file("verdicts"), label="See the verdicts", icon=":material/verified:")
if study.closed:
    show([Text("This study is closed to review.")])

is_next = not opened and not worker.ask(study, lambda findings: findings.study.items["response_a"].isna().all())
with (form := st.expander("Open a new round" if opened else "Open for review", is_next, on_change="rerun")):
    if form.open:
        if opened:
            st.caption("It takes the place of the current round. Labels already given keep counting.")
        round_form(study, lambda number: done(f"Round {number} is open.", "Invite reviewers on the Team page."))

with st.expander("Rename, close or delete"), problems_shown(), database() as db:
    name = st.text_input("Name", study.name)
    if st.button("Rename"):
        studies.rename_study(db, study.id, name)
        done("Renamed.")
    with st.popover("Reopen for review" if study.closed else "Close to review"):
        st.write("Reviewers get items again." if study.closed else "Reviewers get no more items. You can reopen it.")
        if st.button("Yes, reopen" if study.closed else "Yes, close"):
            studies.update_study(db, study.id, closed=not study.closed)
            done()
    confirmed = st.text_input(
        "To delete the study and all its labels for good, type its name", key=f"delete {study.id}"
    )
    if st.button("Delete this study", disabled=confirmed.strip() != study.name):
        studies.delete_study(db, study.id)
        forget_study()
        done("The study was deleted.")

if len(rounds) > 1:
    rows = []
    for other, found in rounds:
        reviews = f"{found[-1].done:,} of {found[-1].planned:,}" if found else "not open"
        rows.append([other.name, "closed" if other.closed else reviews])
    show([Heading("All studies", 3), Table(["Study", "Reviews done in the latest round"], rows)])

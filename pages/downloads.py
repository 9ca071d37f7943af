"""The report, and the study's own data."""

from functools import partial

import streamlit as st

from calibration.analysis.findings import Findings
from calibration.report.document import Text
from calibration.report.render import export_files, report_file
from calibration.store.studies import study_by_id
from calibration.web.lead.page import database, download, problems_shown, show, study_page
from calibration.web.server import worker

study = study_page("Downloads")

st.subheader("The agreement report", anchor=False)
st.caption("For someone who will never open the app. The HTML file opens offline and prints to PDF.")
names = st.toggle("Show reviewers' names in place of pseudonyms")


def report(kind: str) -> bytes:
    with database() as db:
        as_it_is_now = study_by_id(db, study.id)
    return worker.ask(as_it_is_now, lambda findings: report_file(Findings(findings.study, pseudonyms=not names), kind))


with st.container(horizontal=True):
    for kind, title in {"html": "HTML report", "md": "Markdown", "xlsx": "Workbook", "json": "JSON"}.items():
        download(title, partial(report, kind), study, f"report.{kind}", primary=kind == "html")

st.subheader("The data", anchor=False)
st.caption("Every item and label in the table format, with reviewers' names. JSON Lines keeps every text exactly.")
suffix = st.selectbox("Kind of file", [".jsonl", ".csv", ".xlsx", ".parquet"], width=200)
about = "Work on your own judge from these. The held-out cases, unseen, can then prove it."
tuning_only = st.checkbox("Only the tuning cases", help=about)
if st.button("Prepare the export"):
    with problems_shown():
        table, rubric = worker.ask(study, lambda findings: export_files(findings, suffix, tuning_only=tuning_only))
        show([Text(note) for note in table.notes])
        with st.container(horizontal=True):
            download("Items and labels", table.data, study, f"{'tuning' if tuning_only else 'labels'}{suffix}")
            if rubric:
                download("Rubric", rubric, study, "rubric.toml")

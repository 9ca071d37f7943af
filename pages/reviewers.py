"""How well the reviewers agree, and how each is doing."""

import streamlit as st

from calibration.report.sections import reviewers
from calibration.web import worker
from calibration.web.page import show_findings, study_page

study = study_page("Reviewers")
show_findings(study, reviewers.summary, empty="There are no labels yet.")
criteria = worker.ask(study.id, lambda findings: list(findings.outcomes))
if criterion := st.selectbox("Criterion", criteria) if len(criteria) > 1 else next(iter(criteria), ""):
    show_findings(study, lambda f: [*reviewers.each_one(f, criterion), *reviewers.each_two(f, criterion)])

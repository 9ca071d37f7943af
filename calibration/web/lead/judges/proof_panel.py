"""Proving a tuned judge on the held-out cases."""

import streamlit as st

from calibration.analysis.proving import proof_terms
from calibration.domain.study import Rater
from calibration.report.document import Text
from calibration.store.review.lead_decisions import use_held_out
from calibration.store.study.studies import StudyInfo
from calibration.support.errors import InputError
from calibration.web.lead.shell import door
from calibration.web.lead.shell.page import done, show


def proof_panel(study: StudyInfo, version: Rater) -> None:
    if not version.tuned:
        return
    try:
        show([Text(door.ask(study, lambda findings: proof_terms(findings, version.name)), quiet=True)])
    except InputError as why_not:
        show([Text(str(why_not), quiet=True)])
        return
    if st.button("Prove this version", icon=":material/verified:"):
        with door.database() as db:
            use_held_out(db, study.id, door.current_lead().name, version)
        done()

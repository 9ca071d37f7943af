"""The golden cases that a study has: downloading, reading, editing and removing them."""

import json

import streamlit as st

from calibration.formats.golden_set import golden_cases as checked_cases
from calibration.formats.golden_set import golden_text
from calibration.gate.checks.assertions import Assertions
from calibration.messages.json_text import json_in
from calibration.store.database.connection import writing
from calibration.store.review.golden_cases import add_golden_case, golden_cases, remove_golden_case
from calibration.store.study.studies import StudyInfo
from calibration.support.errors import InputError, counted
from calibration.web.lead.shell import door
from calibration.web.lead.shell.page import done, download, problems_shown


def saved_golden_cases(study: StudyInfo) -> None:
    def as_a_file() -> bytes:
        with door.database() as db:
            return golden_text(golden_cases(db, study.id).values()).encode()

    with door.database() as db:
        made = golden_cases(db, study.id)
    if not made:
        return
    download(f"Download {counted(len(made), 'case')}", as_a_file, study, "golden.jsonl", primary=True)
    with st.expander("Saved cases", key="saved cases"), problems_shown():
        case_id = st.selectbox("Case", list(made), key=f"saved case {study.id}", width=400)
        written = json.dumps(made[case_id], indent=2, ensure_ascii=False)
        typed = st.text_area("The case, as JSON", written, "content", key=f"case {study.id} {written}")
        with st.container(horizontal=True):
            saving = st.button("Save the case")
            with st.popover("Take it out", key=f"taking out {case_id}"):
                removing = st.button("Yes, take it out for good")
        if saving:
            _save(study, case_id, typed)
        if removing:
            with door.database() as db:
                remove_golden_case(db, study.id, case_id)
            done(f"Took out {case_id}.")


def _save(study: StudyInfo, case_id: str, typed: str) -> None:
    record = json_in(typed)
    if not isinstance(record, dict):
        raise InputError("Not saved: this is not a JSON object. Look for a missing comma, quote or bracket.")
    [case] = checked_cases("Not saved", [(1, record)], "case")
    Assertions(case, "Not saved")
    record.pop("id", None)
    with door.database() as db, writing(db):
        remove_golden_case(db, study.id, case_id)
        add_golden_case(db, study.id, record | {"eval_id": case.id})
    done(f"Saved {case.id}.")

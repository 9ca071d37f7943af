"""Taking personal data out of what will be committed."""

from typing import Any

import streamlit as st

from calibration.report.document import Heading, Table, Text
from calibration.review.personal_data import personal_data
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell.page import lines_of, show


def pieces_to_remove(content: Any, study: StudyInfo, key: str) -> dict[str, str]:
    """All that is found in a JSON value, unless the lead keeps some or adds more. Each has its kind."""
    suspects = personal_data(content)
    found = f"Likely personal data found: {len(suspects)}. Names are not found for you."
    show([Heading("Personal data", 3), Text(found)])
    if suspects:
        show([Table(["Kind", "Text"], [[kind, text] for text, kind in suspects.items()])])
    first, second = st.columns(2)
    kept = first.multiselect("All of it is removed, except", list(suspects), key=f"{key} keep", disabled=not suspects)
    # A name that is in one item is likely to be in others.
    others = lines_of(second.text_area("Also remove (one on each line)", key=f"also remove {study.id}"))
    return {text: kind for text, kind in suspects.items() if text not in kept} | dict.fromkeys(others, "removed")

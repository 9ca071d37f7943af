"""Taking personal data out of what will be committed."""

import streamlit as st

from calibration.report.document import Heading, Table, Text
from calibration.review.privacy.personal_data import LISTED
from calibration.store.study.preferences import always_removed, set_always_removed
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell import door
from calibration.web.lead.shell.page import lines_of, show
from calibration.web.lead.shell.widget_changes import when_changed


def pieces_to_remove(suspects: dict[str, str], study: StudyInfo, key: str) -> dict[str, str]:
    """All the `suspects`, unless the lead keeps some or adds more. Each has its kind."""
    found = f"Likely personal data found: {len(suspects)}. Read the text too, since a name in prose can be missed."
    show([Heading("Personal data", 3), Text(found)])
    if suspects:
        show([Table(["Kind", "Text"], [[kind, text] for text, kind in suspects.items()])])
    first, second = st.columns(2)
    kept = first.multiselect("All of it is removed, except", list(suspects), key=f"{key} keep", disabled=not suspects)
    with second:
        others = _listed_by_the_lead(study)
    return {text: kind for text, kind in suspects.items() if text not in kept} | dict.fromkeys(others, LISTED)


def _listed_by_the_lead(study: StudyInfo) -> list[str]:
    """It is the study's, since a name that is in one item is likely to be in others."""

    def keep(typed: str) -> None:
        with door.database() as db:
            set_always_removed(db, study.id, lines_of(typed))

    key = f"also remove {study.id}"
    st.session_state[key] = "\n".join(door.read(lambda db: always_removed(db, study.id)))
    return lines_of(st.text_area("Also remove (one on each line)", key=key, on_change=when_changed(key, keep)))

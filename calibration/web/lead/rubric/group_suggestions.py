"""Suggested groups of notes, which the lead names and keeps, or leaves."""

import streamlit as st

from calibration.judge.tuning.note_groups import Group, Ungrouped, groups_by_a_model, groups_by_their_words
from calibration.messages.text import shortened
from calibration.providers.catalog import DEFAULT_MODEL
from calibration.providers.lookup import provider_for
from calibration.report.document import Text
from calibration.store.review.failure_modes import regroup
from calibration.store.study.studies import StudyInfo
from calibration.support.errors import counted
from calibration.web.lead.shell import door
from calibration.web.lead.shell.page import done, problems_shown, show

_NOTES_SHOWN = 3
_LONGEST_SHOWN = 160


def group_suggestions(study: StudyInfo) -> None:
    key = f"suggested groups {study.id}"
    with problems_shown():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            by_words = st.button("Suggest groups", help="By the words that notes share. Nothing leaves this computer.")
            about = "One call, with up to 300 notes on tuning cases and no names."
            by_a_model = st.button("Have a model suggest them", help=about)
            model = st.text_input("With the model", DEFAULT_MODEL, key="grouping model", width=260).strip()
        if by_words:
            st.session_state[key] = door.ask(study, lambda findings: groups_by_their_words(Ungrouped.of(findings)))
        if by_a_model:
            provider_for(model).check_credentials()
            ungrouped = door.ask(study, Ungrouped.of)
            with st.spinner("The model is reading the notes", show_time=True):
                st.session_state[key] = door.submit_api_job(lambda _: groups_by_a_model(ungrouped, model)).result()
        groups: list[Group] = st.session_state.get(key, [])
        if (by_words or by_a_model) and not groups:
            show([Text("The notes that are left have too little in common. Group them one by one, below.")])
        for group in groups:
            _offer(study, group, groups)


def _offer(study: StudyInfo, group: Group, groups: list[Group]) -> None:
    key = f"group {study.id} {group.name} {min(group.notes[0].ids)}"
    with st.container(border=True):
        naming, reading = st.columns([2, 3])
        name = naming.text_input(f"A name for these {counted(len(group.notes), 'note')}", group.name, key=key)
        with reading:
            samples = list(dict.fromkeys(note.words for note in group.notes if note.is_tuning))[:_NOTES_SHOWN]
            show([Text(shortened(words, _LONGEST_SHOWN), quiet=True) for words in samples])
            if not samples:
                st.caption("These are all on held-out cases, which must not shape a judge's question.")
        if naming.button("Keep this group", f"{key} keep"):
            with door.database() as db:
                regroup(db, study.id, name, adding=[id_ for note in group.notes for id_ in note.ids])
            groups.remove(group)
            done("Kept.", "Its notes are below, where you can move any that do not belong.")

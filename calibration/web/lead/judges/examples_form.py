"""The part of the judge editor for worked examples."""

import secrets

import streamlit as st

from calibration.analysis.notes.item_remarks import Remark
from calibration.judge.definition.judge import MOST_EXAMPLES, WorkedExample
from calibration.judge.tuning.worked_examples import (
    example_candidates,
    example_without,
    texts_of_example,
    worked_example,
)
from calibration.report.document import Example
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.judges.judge_draft import Draft
from calibration.web.lead.shell import door
from calibration.web.lead.shell.item_picker import pick_item, show_item
from calibration.web.lead.shell.page import show
from calibration.web.lead.shell.personal_data_form import pieces_to_remove


def examples_form(study: StudyInfo, draft: Draft) -> list[WorkedExample]:
    for number, (key, example) in enumerate(list(draft.examples.items()), 1):
        with st.expander(f"Worked example {number}"):
            labels = [Remark(name, label) for name, label in example.labels.items()]
            show([Example("", example.view.inputs, example.view.titled_responses, labels)])
            why = st.text_area("Why that is right", example.explanation, key=key)
            st.button("Remove", f"remove {key}", on_click=door.callback(draft.remove, key))
        draft.examples[key] = example.model_copy(update={"explanation": why})
    count = len(draft.examples)
    if count < MOST_EXAMPLES and st.toggle("Add a worked example", key=f"{draft.key} {count}"):
        _add_an_example(study, draft)
    return list(draft.examples.values())


def _add_an_example(study: StudyInfo, draft: Draft) -> None:
    st.caption("Two or three, across the levels, work well. An example's case is left out of this judge's figures.")
    empty = "Examples come from tuning cases on which the reviewers agree, or which have a ruling."
    item = pick_item(study, example_candidates, "example", empty=empty)
    if item is None:
        return
    show_item(study, item)
    example = door.ask(study, lambda findings: worked_example(findings, item))
    removed = pieces_to_remove(texts_of_example(example), study, f"example {study.id} {item}")
    if st.button("Use as an example", f"use {item}"):
        draft.examples[secrets.token_hex(4)] = example_without(example, removed)
        st.rerun()

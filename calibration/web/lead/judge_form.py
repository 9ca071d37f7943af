"""The judge editor."""

import difflib
import secrets
from dataclasses import dataclass, field
from typing import get_args

import streamlit as st

from calibration.analysis.item_remarks import Remark
from calibration.formats.reading import Source
from calibration.formats.toml_file import read_toml, validated
from calibration.judge.definition import MOST_EXAMPLES, Judge, WorkedExample
from calibration.providers.types import Effort
from calibration.report.document import Example
from calibration.store.studies import StudyInfo
from calibration.tuning.worked_examples import example_candidates, worked_example
from calibration.web.lead.item_picker import pick_item, show_item
from calibration.web.lead.page import problems_shown, show
from calibration.web.server import worker


@dataclass
class Draft:
    """What the widgets start from. `base` is the stored version that it is an edit of, and `why` what Claude said."""

    start: Judge
    base: str | None = None
    why: str = ""
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    examples: dict[str, WorkedExample] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.examples = {secrets.token_hex(4): example for example in self.start.examples}

    def remove(self, key: str) -> None:
        self.examples.pop(key, None)


def current_draft(study: StudyInfo) -> Draft | None:
    draft: Draft | None = st.session_state.get(f"judge draft {study.id}")
    return draft


def start_draft(study: StudyInfo, draft: Draft) -> Draft:
    st.session_state[f"judge draft {study.id}"] = draft
    return draft


def judge_form(study: StudyInfo, draft: Draft) -> Judge:
    start = draft.start
    efforts = ["default", *get_args(Effort)]
    first, second, third = st.columns(3)
    name = first.text_input("Name", start.name, key=f"{draft.key} name")
    model = second.text_input("Model", start.model, key=f"{draft.key} model")
    effort = third.selectbox("Effort", efforts, efforts.index(start.effort or "default"), key=draft.key)
    instructions = st.text_area(
        "Instructions, beyond the rubric", start.instructions, "content", key=f"{draft.key} instructions"
    )
    examples = _examples(study, draft)
    fields = {"name": name, "model": model, "instructions": instructions, "examples": examples}
    # Widgets forget their values on another page, so the draft keeps them.
    draft.examples.update(zip(list(draft.examples), examples, strict=True))
    draft.start = validated(Judge, fields | ({} if effort == "default" else {"effort": effort}), "The judge")
    return draft.start


def file_loader(study: StudyInfo, draft: Draft) -> None:
    with st.popover("Load from a file"), problems_shown():
        if upload := st.file_uploader("A judge file", ["toml"], key=f"{draft.key} file"):
            start_draft(study, Draft(read_toml(Judge, Source(upload.name, upload.getvalue())), draft.base))
            st.rerun()


def _examples(study: StudyInfo, draft: Draft) -> list[WorkedExample]:
    examples = []
    for number, (key, example) in enumerate(draft.examples.items(), 1):
        with st.expander(f"Worked example {number}"):
            labels = [Remark(name, label) for name, label in example.labels.items()]
            show([Example("", example.view.inputs, example.view.titled_responses, labels)])
            why = st.text_area("Why that is right", example.explanation, key=key)
            st.button("Remove", f"remove {key}", on_click=draft.remove, args=(key,))
        examples.append(example.model_copy(update={"explanation": why}))
    if len(examples) < MOST_EXAMPLES and st.toggle("Add a worked example", key=f"{draft.key} {len(examples)}"):
        st.caption("Two or three, across the levels, work well. An example's case is left out of this judge's figures.")
        empty = "Examples come from tuning cases on which the reviewers agree, or which have a ruling."
        if item := pick_item(study, example_candidates, "example", empty=empty):
            show_item(study, item)
            if st.button("Use as an example", f"use {item}"):
                draft.examples[secrets.token_hex(4)] = worker.ask(study, lambda f: worked_example(f, item))
                st.rerun()
    return examples


def changes(before: Judge, after: Judge) -> str:
    def lines(judge: Judge) -> list[str]:
        settings = [f"model: {judge.model}", f"effort: {judge.effort or 'default'}", *judge.instructions.splitlines()]
        return settings + [f"example: {e.prompt[:60]!r} {e.labels} {e.explanation}" for e in judge.examples]

    compared = difflib.ndiff(lines(before), lines(after))
    return "\n".join(line for line in compared if line[0] in "+-")

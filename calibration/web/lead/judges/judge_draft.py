"""The judge that a lead is editing."""

import difflib
import json
import secrets
from dataclasses import dataclass, field

import streamlit as st

from calibration.judge.definition.judge import Judge, WorkedExample
from calibration.store.judges.revisions import Revision
from calibration.store.study.studies import StudyInfo


@dataclass
class Draft:
    """What the widgets start from. `base` is the stored version that it is an edit of."""

    start: Judge
    base: str | None = None
    revision: Revision | None = None
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    examples: dict[str, WorkedExample] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.examples = {secrets.token_hex(4): example for example in self.start.examples}

    @classmethod
    def of_revision(cls, revision: Revision) -> "Draft":
        return cls(Judge.model_validate(revision.definition), revision.base, revision)

    def remove(self, key: str) -> None:
        self.examples.pop(key, None)


def current_draft(study: StudyInfo, base: str | None) -> Draft | None:
    """Each version has its own, so that looking at another loses no edit."""
    draft: Draft | None = st.session_state.get(f"judge draft {study.id} {base}")
    return draft


def start_draft(study: StudyInfo, draft: Draft) -> Draft:
    st.session_state[f"judge draft {study.id} {draft.base}"] = draft
    return draft


def forget_draft(study: StudyInfo, base: str | None) -> None:
    st.session_state.pop(f"judge draft {study.id} {base}", None)


def changes(before: Judge, after: Judge) -> str:
    """As a diff, with a line of what is unchanged on each side."""
    compared = list(difflib.unified_diff(_lines(before), _lines(after), n=1, lineterm=""))
    return "\n".join("…" if line.startswith("@@") else line for line in compared[3:])


def _lines(judge: Judge) -> list[str]:
    settings = judge.model_dump(include={"model", "effort", "parameters", "read"}, exclude_none=True)
    lines = [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]
    lines += [f"system: {line}" for line in (judge.system or "").splitlines()]
    lines += (judge.template or judge.instructions).splitlines()
    return lines + [f"example: {one.prompt[:60]!r} {one.labels} {one.explanation}" for one in judge.examples]

"""What would mend a problem, as data. The command line words an option as a flag, and the app as a control."""

from dataclasses import dataclass
from typing import Literal

Option = Literal[
    "column",
    "human_column",
    "judge_column",
    "system_column",
    "criterion_column",
    "value",
    "order",
    "unordered",
    "rater_rows",
    "withdraw_cleared",
    "new_items",
    "judge_rater",
    "human_rater",
    "label_json",
    "rubric",
    "dates",
    "step",
    "score",
    "high",
    "sheet",
    "encoding",
    "old_labels",
    "untuned",
    "cutoff",
    "database",
    "judge",
    "save",
]


@dataclass(frozen=True)
class Setting:
    """An option and what to set it to. With no `value`, that is for the user to choose.

    `of` is what is being set, for the options that pair two things: a field with its column, or a label with its level.
    `among` is what the user is to arrange.
    """

    option: Option
    value: str | None = None
    of: str | None = None
    among: tuple[str, ...] = ()


@dataclass(frozen=True)
class Remedy:
    """`purpose` finishes the words "To …"."""

    purpose: str
    settings: tuple[Setting, ...]


def remedy(purpose: str, option: Option, value: str | None = None, *, of: str | None = None) -> Remedy:
    return Remedy(purpose, (Setting(option, value, of),))


@dataclass(frozen=True)
class Note:
    """Something to tell the user, with what they can do about it."""

    text: str
    remedies: tuple[Remedy, ...] = ()

    def __str__(self) -> str:
        return self.text


def note(text: str, *remedies: Remedy) -> Note:
    return Note(text, remedies)

"""Words a remedy as the flags that it stands for."""

import shlex

from calibration.support.errors import InputError
from calibration.support.remedies import Note, Option, Setting

# Each option's flag, and what stands for a value that the user must choose.
_FLAGS: dict[Option, tuple[str, str]] = {
    "column": ("--map", "COLUMN"),
    "human_column": ("--human-column", "COLUMN"),
    "judge_column": ("--judge-column", "COLUMN"),
    "system_column": ("--system-column", "COLUMN"),
    "criterion_column": ("--criterion-column", "COLUMN"),
    "value": ("--value", "LEVEL"),
    "order": ("--order", "LOWEST,NEXT,HIGHEST"),
    "unordered": ("--unordered", ""),
    "rater_rows": ("--rater-rows", ""),
    "withdraw_cleared": ("--withdraw-cleared", ""),
    "new_items": ("--new-items", ""),
    "judge_rater": ("--judge-rater", "NAME"),
    "human_rater": ("--human-rater", "NAME"),
    "label_json": ("--label-json", "PATH"),
    "save": ("--save", "FILE"),
    "rubric": ("--rubric", "FILE"),
    "dates": ("--dates", "day-first"),
    "step": ("--step", "NAME"),
    "score": ("--score", "CRITERION"),
    "high": ("--high", "bad"),
    "sheet": ("--sheet", "NAME"),
    "encoding": ("--encoding", "NAME"),
    "old_labels": ("--old-labels", "keep"),
    "untuned": ("--untuned", ""),
    "cutoff": ("--cutoff", "SCORE"),
    "database": ("--db", "FILE"),
    "judge": ("--judge", "NAME"),
}


def with_flags(message: InputError | Note | str) -> str:
    sentences = [str(message)]
    for remedy in () if isinstance(message, str) else message.remedies:
        sentences.append(f"To {remedy.purpose}, pass {' '.join(map(_flag, remedy.settings))}.")
    return " ".join(sentences)


def _flag(setting: Setting) -> str:
    flag, placeholder = _FLAGS[setting.option]
    value = placeholder if setting.value is None else setting.value
    if setting.of is not None:
        value = f"{setting.of}={value}"
    return f"{flag} {shlex.quote(value)}" if value else flag

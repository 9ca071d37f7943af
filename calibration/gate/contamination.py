"""Finds golden cases that a prompt or the judge has already been shown."""

import re
from collections.abc import Mapping, Sequence

from calibration.display import gist, turns
from calibration.formats.golden_set import GoldenCase
from calibration.judge.definition import Judge

# A shorter input could turn up in a prompt by chance, so it counts only on a line of its own or in quotes.
_FEWEST_WORDS = 5


def judge_texts(judge: Judge) -> dict[str, str]:
    said = (text for example in judge.examples for _, text in turns(example.prompt) or [("", example.prompt)])
    return {"the judge's instructions": judge.instructions, "the judge's examples": "\n".join(said)}


def contamination(cases: Sequence[GoldenCase], texts: Mapping[str, str]) -> dict[str, str]:
    """The id of each case whose input is in one of `texts`, with the name of that text."""
    places = {name: (gist(text), "\n".join(map(gist, text.splitlines()))) for name, text in texts.items()}
    found = {}
    for case in cases:
        asked = [gist(said) for role, said in turns(case.prompt) or [("user", case.prompt)] if role == "user"]
        if wording := max(asked, key=len, default="").rstrip(".!? "):
            for name, (flowing, lines) in places.items():
                if wording in flowing and _stands_in(wording, flowing, lines):
                    found[case.id] = name
    return found


def _stands_in(wording: str, flowing: str, lines: str) -> bool:
    if len(wording.split()) >= _FEWEST_WORDS or len(wording) >= 30:
        return bool(re.search(rf"(?<![a-z0-9]){re.escape(wording)}(?![a-z0-9])", flowing))
    return " " in wording and bool(
        re.search(rf"""(^|[:>"'“-]) ?{re.escape(wording)}[.!?]* ?($|["'”<])""", lines, re.MULTILINE)
    )

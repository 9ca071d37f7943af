"""A line of a note that starts "Step 7:", "B, step 7:" or "Prompt, step 2:" is pinned to that step."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_PIN = re.compile(r"^(?:(?P<where>A|B|Prompt), )?step (?P<step>\d{1,6}): *(?P<text>.*)", re.IGNORECASE | re.MULTILINE)
PROMPT = "prompt"


class Pin(NamedTuple):
    """`where` is "a", "b" or PROMPT. A single response, and an opening that two share, are "a"."""

    where: str
    step: int
    text: str


def pins_in(note: str) -> Iterator[Pin]:
    for found in _PIN.finditer(note):
        yield Pin((found["where"] or "a").lower(), int(found["step"]), found["text"])


def with_pins_swapped(note: str) -> str:
    def swapped(found: re.Match[str]) -> str:
        other = {"a": "B", "b": "A"}.get((found["where"] or "").lower())
        return other + found[0][1:] if other else found[0]

    return _PIN.sub(swapped, note)


def without_pins(note: str) -> str:
    return _PIN.sub(lambda found: found["text"], note)

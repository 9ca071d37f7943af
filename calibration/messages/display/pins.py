"""What the review screen writes into a note. It is all plain text, so it is stored, merged and exported as one.

- A line that starts "Step 7:", "B, step 7:" or "Context, step 2:" is pinned to that step.
- One that starts with words in curly quotes, as in `B, “the words” #2:`, highlights where they stand the second time.
- Whatever follows the line "Should have said:" is a correction.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_WHERE = r"^(?:(?P<where>A|B|Prompt|Context|Reference), )?"
_PIN = re.compile(rf"{_WHERE}step (?P<step>\d{{1,6}}): *(?P<text>.*)", re.IGNORECASE | re.MULTILINE)
_HIGHLIGHT = re.compile(rf"{_WHERE}“(?P<words>[^“”\n]+)”(?: #(?P<time>\d{{1,6}}))?: *(?P<text>.*)", re.MULTILINE)
_CORRECTION = "Should have said:\n"
_START_OF_A_CORRECTION = re.compile(rf"(?:\A|\n){_CORRECTION}")
# By the title of each input that can have steps, what a note calls it.
PLACES = {"Prompt": "prompt", "Context": "context", "Reference answer": "reference"}


class Pin(NamedTuple):
    """`where` is "a", "b" or one of PLACES. A single response, and an opening that two share, are "a"."""

    where: str
    step: int
    text: str


class Highlight(NamedTuple):
    where: str
    words: str
    time: int
    text: str


class NoteParts(NamedTuple):
    comment: str
    correction: str

    def __str__(self) -> str:
        return f"{self.comment}\n{_CORRECTION}{self.correction}".removeprefix("\n") if self.correction else self.comment


def parts_of_note(note: str) -> NoteParts:
    comment, *correction = _START_OF_A_CORRECTION.split(note, maxsplit=1)
    return NoteParts(comment, "".join(correction))


def joined_notes(first: str, second: str) -> str:
    both = zip(parts_of_note(first), parts_of_note(second), strict=True)
    return str(NoteParts(*(theirs if ours in theirs else f"{ours}\n{theirs}".strip() for ours, theirs in both)))


def pins_in(note: str) -> Iterator[Pin]:
    for found in _PIN.finditer(parts_of_note(note).comment):
        yield Pin((found["where"] or "a").lower(), int(found["step"]), found["text"])


def highlights_in(note: str) -> Iterator[Highlight]:
    for found in _HIGHLIGHT.finditer(parts_of_note(note).comment):
        yield Highlight((found["where"] or "a").lower(), found["words"], int(found["time"] or 1), found["text"])


def with_pins_swapped(note: str) -> str:
    def swapped(found: re.Match[str]) -> str:
        other = {"a": "B", "b": "A"}.get((found["where"] or "").lower())
        return other + found[0][1:] if other else found[0]

    parts = parts_of_note(note)
    return str(parts._replace(comment=_HIGHLIGHT.sub(swapped, _PIN.sub(swapped, parts.comment))))


def without_pins(note: str) -> str:
    """Only the reviewer's own words about the item."""
    comment = _PIN.sub(lambda found: found["text"], parts_of_note(note).comment)
    return _HIGHLIGHT.sub(lambda found: found["text"] or found["words"], comment)

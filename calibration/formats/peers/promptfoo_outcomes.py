"""Pairs each assertion in one of promptfoo's results with how it came out."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import NamedTuple

from calibration.formats.readers.json_records import Record

_RESULT_IS_AN_ERROR = 2
# These wait for the test's other responses, so their outcomes come last wherever they were written.
_COMPARISONS = ("select-best", "max-score")


class Outcome(NamedTuple):
    """`assertion` is empty where the result does not show what was asked."""

    assertion: Record
    part: Record


def outcomes_of(result: Record) -> Iterator[Outcome]:
    grading = result.get("gradingResult") or {}
    asked = (result.get("testCase") or {}).get("assert") or []
    if grading.get("componentResults"):
        yield from _paired(_without_copies(grading["componentResults"]), asked)
    elif grading.get("assertion"):
        yield Outcome(grading["assertion"], grading)
    elif result.get("failureReason") == _RESULT_IS_AN_ERROR:
        # A grader that throws leaves the response with no grades at all.
        for assertion in asked:
            for member in assertion.get("assert", [assertion]):
                yield Outcome(member, {"reason": result.get("error")})


def _without_copies(parts: list[Record]) -> Iterator[Record]:
    """A set is followed by copies of its members, which in a JSON file have lost their assertions."""
    copies: Iterator[Record] = iter(())
    for part in parts:
        member = next(copies, None)
        if member is None or member.get("reason") != part.get("reason"):
            copies = iter(part.get("componentResults") or [])
            yield part


def _paired(parts: Iterator[Record], asked: list[Record]) -> Iterator[Outcome]:
    """A part that does not name its assertion is known by its place."""
    in_order = [assertion for assertion in asked if assertion.get("type") not in _COMPARISONS]
    for part, in_its_place in zip(parts, chain(in_order, repeat({})), strict=False):
        assertion = part.get("assertion") or in_its_place
        if part.get("componentResults") and assertion.get("type") in (None, "assert-set"):
            yield from _paired(iter(part["componentResults"]), in_its_place.get("assert") or [])
        else:
            yield Outcome(assertion, part)

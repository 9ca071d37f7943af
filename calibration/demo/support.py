"""A shop's answers to its customers, with reviewers and judges simulated as noisy copies of known scores."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import combinations
from typing import Any

from calibration.domain.rubric import Criterion
from calibration.domain.study import HUMAN, JUDGE, Release
from calibration.support.paths import DATA


@dataclass(frozen=True)
class _Simulated:
    """`slips` is how often it is off by a level. `swayed` is how often it gives way to length instead."""

    name: str
    kind: str
    slips: float
    swayed: float = 0.0


_RATERS = (
    *(_Simulated(f"simulated reviewer {number}", HUMAN, 0.02) for number in (1, 2, 3)),
    _Simulated("simulated careful judge", JUDGE, 0.005),
    _Simulated("simulated borderline judge", JUDGE, 0.06),
    _Simulated("simulated hasty judge", JUDGE, 0.15, swayed=0.6),
)
RELEASE = Release(baseline="support-v2", candidate="support-v3")
_FIRST_DAY = date(2026, 11, 2)
_WEEKS = 3
# The levels of a pairwise scale.
_A, _TIE, _B = range(3)


def rows(criteria: tuple[Criterion, ...]) -> Iterator[dict[str, Any]]:
    preference, accuracy, tone = criteria
    rng = random.Random(1)
    cases = tomllib.loads((DATA / "demo" / "cases.toml").read_text(encoding="utf-8"))["cases"]
    for number, case in enumerate(cases):
        given = {"case": case["id"], **{name: case[name] for name in ("category", "prompt", "context")}}
        given["date"] = _FIRST_DAY + timedelta(weeks=number % _WEEKS)
        replies = case["replies"]
        for system, reply in replies.items():
            item = given | {"system": system, "response": reply["text"]}
            lenient = len(reply["text"]) > 150
            yield from _labels(rng, item, accuracy, reply["accuracy"] - 1, 2 if lenient else None)
            yield from _labels(rng, item, tone, int(reply["tone"] == "pass"), 1 if lenient else None)
        for two in combinations(replies, 2):
            first, second = rng.sample(two, 2)
            a = replies[first]
            b = replies[second]
            item = given | {"system_a": first, "response_a": a["text"], "system_b": second, "response_b": b["text"]}
            truth = _higher((a["accuracy"], a["tone"] == "pass"), (b["accuracy"], b["tone"] == "pass"))
            longer = _A if len(a["text"]) > len(b["text"]) else _B
            yield from _labels(rng, item, preference, truth, longer)


def _higher(merit_a: tuple[int, bool], merit_b: tuple[int, bool]) -> int:
    if merit_a == merit_b:
        return _TIE
    return _A if merit_a > merit_b else _B


def _labels(
    rng: random.Random, item: dict[str, Any], criterion: Criterion, truth: int, by_length: int | None
) -> Iterator[dict[str, Any]]:
    for rater in _RATERS:
        level = truth
        note = None
        if rng.random() < rater.swayed and by_length is not None:
            level = by_length
            note = "Simulated: the longer text looked more thorough."
        elif rng.random() < rater.slips:
            level = rng.choice([near for near in (truth - 1, truth + 1) if 0 <= near < len(criterion.order)])
        said = {"criterion": criterion.name, "label": criterion.order[level], "note": note}
        yield item | said | {"rater": rater.name, "rater_kind": rater.kind}

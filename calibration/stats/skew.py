"""Whether a sample holds some of a judge's labels far more often than the items left out of it do."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibration.stats.arrays import Ints

_FACTOR = 1.25
_STANDARD_ERRORS = 3.3


@dataclass(frozen=True)
class Lean:
    """One label's share inside the sample and outside it."""

    label: int
    inside: float
    outside: float


@dataclass(frozen=True)
class Group:
    """Each item's label and case."""

    label: Ints
    case: Ints

    @cached_property
    def counts(self) -> Counter[int]:
        values, counts = np.unique(self.label, return_counts=True)
        return Counter(dict(zip(values.tolist(), counts.tolist(), strict=True)))


def largest_lean(inside: Group, outside: Group) -> Lean | None:
    """Of the labels whose shares differ by too much for chance, the one that the sample favours most."""
    sampled = len(inside.label)
    others = len(outside.label)
    if not sampled or not others:
        return None
    leans = []
    for value, count in sorted((inside.counts + outside.counts).items()):
        lean = Lean(value, inside.counts[value] / sampled, outside.counts[value] / others)
        if max(lean.inside, lean.outside) < _FACTOR * min(lean.inside, lean.outside):
            continue
        share = count / (sampled + others)
        most_variance = ((lean.inside - lean.outside) / _STANDARD_ERRORS) ** 2
        # A small group that happens to lack a rare label shows no spread of its own.
        binomial = share * (1 - share) * (1 / sampled + 1 / others)
        if binomial < most_variance and _clustered_variance(inside, outside, value, share) < most_variance:
            leans.append(lean)
    return max(leans, key=lambda lean: lean.inside - lean.outside, default=None)


def _clustered_variance(inside: Group, outside: Group, value: int, share: float) -> float:
    pulls = ((inside.label == value) - share) / len(inside.label)
    counter_pulls = (share - (outside.label == value)) / len(outside.label)
    by_case = np.bincount(np.concatenate([inside.case, outside.case]), np.concatenate([pulls, counter_pulls]))
    return float((by_case**2).sum())

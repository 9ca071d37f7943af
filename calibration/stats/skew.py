"""Whether a sample holds some of a judge's labels far more often than the items left out of it do."""

from dataclasses import dataclass

import numpy as np

from calibration.stats.arrays import Ints, Mask

_FACTOR = 1.25
_STANDARD_ERRORS = 3.3


@dataclass(frozen=True)
class Lean:
    """One label's share inside the sample and outside it."""

    label: int
    inside: float
    outside: float


def largest_lean(label: Ints, inside: Mask, case: Ints) -> Lean | None:
    """Of the labels whose shares differ by too much for chance, the one that the sample favours most."""
    sampled = int(inside.sum())
    others = len(inside) - sampled
    if not sampled or not others:
        return None
    leans = []
    for value in np.unique(label):
        has_it = label == value
        lean = Lean(int(value), float(has_it[inside].mean()), float(has_it[~inside].mean()))
        if max(lean.inside, lean.outside) < _FACTOR * min(lean.inside, lean.outside):
            continue
        share = has_it.mean()
        influence = (has_it - share) * np.where(inside, 1 / sampled, -1 / others)
        clustered = (np.bincount(case, influence) ** 2).sum()
        # A small group that happens to lack a rare label shows no spread of its own.
        binomial = share * (1 - share) * (1 / sampled + 1 / others)
        if abs(lean.inside - lean.outside) > _STANDARD_ERRORS * np.sqrt(max(clustered, binomial)):
            leans.append(lean)
    return max(leans, key=lambda lean: lean.inside - lean.outside, default=None)

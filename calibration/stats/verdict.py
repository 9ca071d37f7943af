"""The rule that turns an agreement into calibrated, below or unproven."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from calibration.stats.agreement import Agreement, Sample
from calibration.stats.bootstrap import Cases, bootstrap
from calibration.stats.looks import ONE_LOOK

Verdict = Literal["calibrated", "below", "unproven"]
Cause = Literal[
    "clear",
    "settled",
    "unsettled",
    "no items",
    "thin",
    "undefined",
    "skewed",
    "few cases",
    "missing",
    "easy",
    "wide",
    "looked early",
]

FEWEST_CASES = 20
MOST_MISSING = 0.05
WORST_FIRST: tuple[Verdict, ...] = ("below", "unproven", "calibrated")
_GROWTHS = (1.25, 1.5, 2, 3, 4, 6, 8, 12, 20)
# A kappa of exactly 0.8 can come out of floating point a hair above it.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    cause: Cause


def decide(
    result: Agreement,
    *,
    threshold: float,
    bar: float,
    statistic: str = "kappa",
    missing: float = 0.0,
    z: float = ONE_LOOK,
    thin: bool = False,
    skewed: bool = False,
) -> Decision:
    """`bar` is what the interval must clear: the threshold, or more where a rater that reads nothing scores more.

    `missing` is the share of the labelled items that have no answer from the judge, or were not put to it.
    """
    if not result.items:
        return Decision("unproven", "no items")
    if thin:
        return Decision("unproven", "thin")
    estimate = result.estimate(statistic)
    if estimate is None:
        return Decision("unproven", "undefined")
    bounds = result.bounds[statistic]
    low, high = bounds.interval
    if skewed:
        return Decision("unproven", "skewed")
    if estimate <= threshold + _ROUNDING:
        return Decision("below", "settled" if high <= threshold else "unsettled")
    if result.cases < FEWEST_CASES:
        return Decision("unproven", "few cases")
    if is_too_many(missing):
        return Decision("unproven", "missing")
    if low <= bar:
        return Decision("unproven", "easy" if low > threshold else "wide")
    if bounds.floor(z) <= bar:
        return Decision("unproven", "looked early")
    return Decision("calibrated", "clear")


def is_too_many(missing: float) -> bool:
    return missing > MOST_MISSING + _ROUNDING


class MoreItems(NamedTuple):
    fewest: int
    most: int


def more_items(
    sample: Sample, *, threshold: float, bar: float, statistic: str = "kappa", z: float = ONE_LOOK
) -> MoreItems | None:
    """About how many more items would settle the verdict, or None when it is too close to tell."""
    tables, _, prior = sample.by_case()
    cases = Cases.of(tables)
    items = len(sample.judge)
    for growth in _GROWTHS:
        bounds = bootstrap(cases, prior, sample.levels, growth=growth)[statistic]
        if bounds.floor(z) > bar or bounds.interval.high < threshold:
            return MoreItems(math.ceil(items * (growth - 1)), math.ceil(items * (2 * growth - 1)))
    return None

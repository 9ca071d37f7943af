"""The rule that turns an agreement into calibrated, below or unproven."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibration.stats.agreement import Agreement, Sample
from calibration.stats.arrays import Interval
from calibration.stats.bootstrap import Cases, intervals
from calibration.stats.coefficients import Levels

Verdict = Literal["calibrated", "below", "unproven"]
Cause = Literal["clear", "settled", "unsettled", "no items", "undefined", "few cases", "missing", "easy", "wide"]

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
    result: Agreement, *, threshold: float, bar: float, not_judged: int = 0, statistic: str = "kappa"
) -> Decision:
    """`bar` is what the interval must clear: the threshold, or more where a rater that reads nothing scores more."""
    estimate, interval = result.estimate(statistic), result.interval(statistic)
    if estimate is None or interval is None:
        return Decision("unproven", "undefined" if result.items else "no items")
    if estimate <= threshold + _ROUNDING:
        return Decision("below", "settled" if interval[1] <= threshold else "unsettled")
    if result.cases < FEWEST_CASES:
        return Decision("unproven", "few cases")
    if result.failed + not_judged > MOST_MISSING * (result.items + not_judged) + _ROUNDING:
        return Decision("unproven", "missing")
    if interval[0] <= bar:
        return Decision("unproven", "easy" if interval[0] > threshold else "wide")
    return Decision("calibrated", "clear")


def more_items(sample: Sample, *, threshold: float, bar: float, statistic: str = "kappa") -> tuple[int, int] | None:
    """About how many more items would settle the verdict, or None when it is too close to tell."""
    cases, items = Cases.of(sample.case_tables()), len(sample.judge)
    for growth in _GROWTHS:
        low, high = intervals(cases, sample.levels, growth=growth)[statistic]
        if low > bar or high < threshold:
            return math.ceil(items * (growth - 1)), math.ceil(items * (2 * growth - 1))
    return None


def expected_interval(items: int, true_kappa: float) -> Interval:
    """The interval to expect from independent pass/fail items, half of them passing."""
    hit, miss = (1 + true_kappa) / 4, (1 - true_kappa) / 4
    return intervals(Cases(np.eye(4), items * np.array([hit, miss, miss, hit])), Levels(2))["kappa"]

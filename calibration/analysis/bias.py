"""What sways a judge that does not sway the humans on the same items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibration.analysis.outcomes import NOT_JUDGED, JudgeOutcomes, Outcomes
from calibration.providers.catalog import family_of
from calibration.stats.arrays import Estimate, Floats
from calibration.stats.bias import clustered_mean, clustered_slope
from calibration.study import JUDGE

# Several biases are tested at once, so one is found only past about its 99% interval, and only if it matters.
_STRICTER = 1.32
_SMALLEST = 0.03
Strength = Literal["found", "possible", "not seen"]


def strength_of(estimate: Estimate, steps: int = 1) -> Strength:
    margin = (estimate.interval.high - estimate.interval.low) / 2
    if abs(estimate.value) > max(_STRICTER * margin, _SMALLEST * steps):
        return "found"
    return "possible" if estimate.clear_of_zero else "not seen"


@dataclass(frozen=True)
class Bias:
    """The estimate is a difference in shares or, on an ordinal scale, in levels. `size` is its share of the scale."""

    kind: str
    estimate: Estimate
    items: int
    strength: Strength
    size: float


def biases(outcomes: Outcomes, name: str, style: tuple[Floats, Floats] | None) -> list[Bias]:
    criterion = outcomes.criterion
    judge = outcomes.judges[name]
    steps = outcomes.levels.count - 1
    if criterion.scale == "choice" or not steps:
        return []
    case = outcomes.case
    said = np.where(judge.answered & outcomes.labelled, judge.level, np.nan)
    gap = said - outcomes.shares @ np.arange(steps + 1)
    steps = 1 if criterion.pairwise else steps
    plain = _position(outcomes, judge) if criterion.pairwise else gap
    # Only single responses are ever weighted.
    weight = outcomes.tally.weight(judge.scope)
    mean = clustered_mean(plain, case, None if criterion.pairwise else weight)
    measured = [("position" if criterion.pairwise else "leniency", plain, mean, mean)]
    for kind, (a, b) in _features(outcomes, name, style):
        if criterion.pairwise:
            # Levels run a, tie, b. So half the gap is how much more often the judge picks b.
            side = np.where(a != b, np.sign(b - a), np.nan)
            estimate, own_lean = (clustered_mean(side * lean / 2, case) for lean in (gap, said - 1))
            measured.append((kind, side + gap, estimate, own_lean))
        else:
            has = _has(a, gap, relative=kind == "length")
            estimate, own_lean = (clustered_slope(lean, has, case, weight) for lean in (gap, said))
            measured.append((kind, has + gap, estimate, own_lean))

    found = []
    for kind, values, estimate, own_lean in measured:
        if estimate:
            strength = strength_of(estimate, steps)
            # A judge that is blind to a feature also differs from reviewers who respond to it, but is not swayed by it.
            is_swayed = own_lean and own_lean.clear_of_zero and own_lean.value * estimate.value > 0
            strength = "possible" if strength == "found" and not is_swayed else strength
            found.append(Bias(kind, estimate, int((~np.isnan(values)).sum()), strength, abs(estimate.value) / steps))
    return found


def _features(
    outcomes: Outcomes, name: str, style: tuple[Floats, Floats] | None
) -> Iterator[tuple[str, tuple[Floats, Floats]]]:
    """How much of each feature an item's a and b have; NaN where that is unknown."""
    if style is not None:
        yield "length", (style[0][:, 0], style[1][:, 0])
        yield "formatting", (style[0][:, 1:].sum(axis=1), style[1][:, 1:].sum(axis=1))
    if family := family_of(outcomes.study.rater(name, JUDGE).definition.get("model", name)):
        systems, a, b = outcomes.systems
        own = np.array([*(family_of(system) == family for system in systems), np.nan])
        yield "own family", (own[a], own[b])


def _has(amount: Floats, gap: Floats, *, relative: bool) -> Floats:
    """1 where a response has any of a feature or, if `relative`, more than the median of those compared."""
    compared = amount[~np.isnan(amount + gap)]
    line = np.median(compared) if relative and len(compared) else 0
    # Where many responses are as long as the median, they join whichever side is the smaller.
    ties_above = relative and (compared > line).sum() < (compared < line).sum()
    return np.where(np.isnan(amount), np.nan, amount >= line if ties_above else amount > line)


def _position(outcomes: Outcomes, judge: JudgeOutcomes) -> Floats:
    """How far the first-shown response's share is above a half."""
    a_first, b_first = (np.where(levels >= 0, (1 - levels) / 2, np.nan) for levels in (judge.a_first, judge.b_first))
    # Seen in one order only, the first may simply be the better, so there the humans' share stands in for a half.
    humans = np.where(outcomes.labelled, outcomes.shares @ [0.5, 0, -0.5], np.nan)
    one_order = np.where(judge.b_first == NOT_JUDGED, a_first - humans, humans - b_first)
    both = (judge.a_first != NOT_JUDGED) & (judge.b_first != NOT_JUDGED)
    return np.where(judge.scope, np.where(both, (a_first - b_first) / 2, one_order), np.nan)

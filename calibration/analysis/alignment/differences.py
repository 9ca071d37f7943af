"""Where the reviewers differ on one criterion, and whether they differ less since the rubric changed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from calibration.analysis.outcomes import Outcomes
from calibration.analysis.reviewers.beside_reviewer import each_against_the_others
from calibration.domain.left_out_reasons import Reason
from calibration.domain.study import HUMAN
from calibration.stats.agreement import agreement
from calibration.stats.arrays import Estimate, Floats, Interval
from calibration.stats.bias import clustered_mean


class Confusion(NamedTuple):
    """`items` got both levels."""

    lower: str
    higher: str
    items: int


class Lean(NamedTuple):
    """How far a reviewer's labels lie above the others' on the same items, in levels."""

    reviewer: str
    items: int
    difference: Estimate


class Measured(NamedTuple):
    items: int
    kappa: Estimate | None


class BeforeAndAfter(NamedTuple):
    before: Measured
    after: Measured

    @property
    def gain(self) -> Estimate | None:
        """The two share no item, so their doubts add in squares (Zou and Donner 2008)."""
        old = self.before.kappa
        new = self.after.kappa
        if old is None or new is None:
            return None
        gain = new.value - old.value
        below = np.hypot(new.value - new.interval.low, old.interval.high - old.value)
        above = np.hypot(new.interval.high - new.value, old.value - old.interval.low)
        return Estimate(gain, Interval(float(gain - below), float(gain + above)))


def confusions(outcomes: Outcomes) -> list[Confusion]:
    """The commonest first."""
    given = (outcomes.counts > 0).astype(np.float64)
    both = np.triu(given.T @ given, 1)
    order = outcomes.criterion.order
    found = [Confusion(order[low], order[high], int(both[low, high])) for low, high in np.argwhere(both)]
    return sorted(found, key=lambda one: -one.items)


def leans(outcomes: Outcomes) -> list[Lean]:
    """The strictest first. Choices and pairs have no stricter end."""
    if outcomes.criterion.scale not in ("pass_fail", "ordinal"):
        return []
    votes = outcomes.votes
    position = votes["position"].to_numpy()
    level = votes["level"].to_numpy()
    others = outcomes.counts.sum(axis=1)[position] - 1
    total = (outcomes.counts @ np.arange(outcomes.levels.count))[position]
    above = level - (total - level) / np.where(others > 0, others, np.nan)
    found = []
    for name, own in votes.groupby("rater").indices.items():
        if difference := clustered_mean(above[own], outcomes.case[position[own]]):
            found.append(Lean(str(name), int((others[own] > 0).sum()), difference))
    return sorted(found, key=lambda lean: lean.difference.value)


def before_and_after(outcomes: Outcomes) -> BeforeAndAfter | None:
    """Of the rubric's last change of words. None where no two reviewers shared an item before it, on this scale."""
    labels = outcomes.labels
    if "id" not in labels:
        return None
    counted = labels["left_out"].isna() | (labels["left_out"] == Reason.EARLIER_VERSION)
    is_excluded = labels["rater"].isin([rater.name for rater in outcomes.study.raters.values() if rater.excluded])
    votes = labels[(labels["rater_kind"] == HUMAN) & (labels["origin"] != "ruling") & counted & ~is_excluded]
    earlier = votes[votes["id"] <= outcomes.study.reworded_after]
    fresh = votes[~votes["position"].isin(earlier["position"]) & votes["left_out"].isna()]
    earlier = earlier[earlier["version"] == earlier["version"].max()]
    if earlier.empty or (earlier["level"] < 0).any():
        return None
    before = _measured(outcomes, earlier)
    return BeforeAndAfter(before, _measured(outcomes, fresh)) if before.items else None


def _measured(outcomes: Outcomes, votes: pd.DataFrame) -> Measured:
    counts: Floats = outcomes.tally_of(votes).counts
    shared = counts.sum(axis=1) >= 2
    items = int(shared.sum())
    if not items:
        return Measured(0, None)
    found = agreement(each_against_the_others(counts[shared], np.ones(items), outcomes.case[shared], outcomes.levels))
    if found.kappa is None or found.kappa_interval is None:
        return Measured(items, None)
    low, high = found.kappa_interval
    return Measured(items, Estimate(found.kappa, Interval(min(low, found.kappa), max(high, found.kappa))))

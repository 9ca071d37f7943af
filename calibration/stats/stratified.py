"""The reviewers' mean over items that they have only sampled, within the strata of a judge's label.

The judge decides only which items stand for which, so its errors widen the interval but do not move it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from calibration.stats.arrays import SEED, Estimate, Floats, Interval, Ints, Mask, renumber, sum_by
from calibration.stats.bootstrap import DRAWS, Cases

# What is summed in each stratum: its items, the weight of those that were answered and labelled, and their values.
_ITEMS, _ANSWERED, _LABELLED, _VALUES = range(4)
_BLOCK = 500


@dataclass(frozen=True)
class Rated:
    """Per item. `value` is NaN with no label. `weight` is 0 unless it is labelled, or the criterion does not apply."""

    stratum: Ints
    value: Floats
    weight: Floats
    case: Ints

    @property
    def labelled(self) -> Mask:
        return ~np.isnan(self.value)

    def only(self, chosen: Mask | Ints) -> "Rated":
        return Rated(self.stratum[chosen], self.value[chosen], self.weight[chosen], self.case[chosen])

    def unstratified(self) -> "Rated":
        return Rated(np.zeros_like(self.stratum), self.value, self.weight, self.case)

    def addends(self) -> Floats:
        """A row for each item. The labelled ones weigh 1 on average, as the prior's do."""
        weight = self.weight / self.weight[self.labelled].mean()
        labelled = np.where(self.labelled, weight, 0)
        return np.stack([np.ones(len(weight)), weight, labelled, labelled * np.nan_to_num(self.value)], axis=1)


def mean_of(rated: Rated) -> float:
    """Some item must be labelled. A stratum with none takes the mean of all that are."""
    sums = sum_by(rated.stratum, rated.addends(), rated.stratum.max() + 1)
    means = np.full(len(sums), sums[:, _VALUES].sum() / sums[:, _LABELLED].sum())
    np.divide(sums[:, _VALUES], sums[:, _LABELLED], out=means, where=sums[:, _LABELLED] > 0)
    return float(_over_strata(sums, means))


def _over_strata(sums: Floats, means: Floats) -> Floats:
    """Each stratum shrinks by its share of items to which the criterion does not apply."""
    answered = sums[..., _ANSWERED]
    applies = np.divide(sums[..., _LABELLED], answered, out=np.ones_like(answered), where=answered > 0)
    sizes = sums[..., _ITEMS] * applies
    return np.asarray((sizes * means).sum(axis=-1) / sizes.sum(axis=-1))


def combined(groups: Sequence[Rated], signs: Sequence[int], scale: Interval, *, draws: int = DRAWS) -> Estimate:
    """The sum of the groups' means, each with its sign. A case has the same weight in every group of a draw."""
    stratum, strata = renumber(np.concatenate([group.stratum for group in groups]))
    case, cases = renumber(np.concatenate([group.case for group in groups]))
    group_of = np.repeat(np.arange(len(groups)), [len(group.case) for group in groups])
    addends = np.concatenate([group.addends() for group in groups])
    item, kind = np.nonzero(addends)
    column = (group_of[item] * strata + stratum[item]) * addends.shape[1] + kind
    shape = (len(groups), strata, addends.shape[1])
    by_case = Cases.of(sparse.csr_array((addends[item, kind], (case[item], column)), (cases, np.prod(shape))))

    rng = np.random.default_rng(SEED)
    drawn = []
    for _ in range(draws // _BLOCK):
        sums = by_case.draw(rng, _BLOCK).reshape(_BLOCK, *shape)
        # A little of an item at each end of the scale, so that a stratum with few labels stays in doubt.
        lowest, highest = rng.standard_gamma(1 / max(strata, 2), (2, *sums.shape[:-1])) + np.finfo(float).tiny
        values = sums[..., _VALUES] + lowest * scale.low + highest * scale.high
        drawn.append(_over_strata(sums, values / (sums[..., _LABELLED] + lowest + highest)) @ np.array(signs))
    low, high = np.percentile(drawn, [2.5, 97.5])
    value = sum(sign * mean_of(group) for sign, group in zip(signs, groups, strict=True))
    return Estimate(value, Interval(float(min(low, value)), float(max(high, value))))

"""Cuts a judge's scores where the humans' own shares fall."""

import numpy as np

from calibration.scores import Cuts
from calibration.stats.arrays import Floats, Ints

# Shares that are equal on paper can differ in their last bits.
_ROUNDING = 1e-9


def fit_cuts(scores: Floats, humans: Floats, weight: Floats) -> Cuts:
    """`humans` holds, per item, the share of reviewers at each level.

    It matches shares and never searches for the best kappa, which is why it needs no held-out cases.
    """
    weight = weight / weight.sum()
    human_level = humans @ np.arange(humans.shape[1])
    covariance = weight @ ((scores - weight @ scores) * (human_level - weight @ human_level))
    sign = -1 if covariance < -_ROUNDING * scores.std() else 1

    distinct, which = np.unique(sign * scores, return_inverse=True)
    share = np.bincount(which, weight)
    middle_rank = share.cumsum() - share / 2
    shares_below_each_level = (weight @ humans).cumsum()[:-1]
    first_to_reach = middle_rank.searchsorted(shares_below_each_level + _ROUNDING)
    halfway = np.concatenate([[-np.inf], distinct[:-1] / 2 + distinct[1:] / 2, [np.inf]])
    return Cuts(at=tuple((sign * halfway[first_to_reach]).tolist()), lower_is_better=sign < 0)


def levels_of(scores: Floats, cuts: Cuts) -> Ints:
    """Each score's position on the scale."""
    sign = -1 if cuts.lower_is_better else 1
    return np.asarray(np.searchsorted(sign * np.array(cuts.at), sign * scores, side="right"), np.int64)

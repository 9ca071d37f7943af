"""A pass rate as a judge gives it, and as corrected by the human labels on a sample of the same items."""

import numpy as np
from scipy import special

from calibration.stats.arrays import SEED, Estimate, Floats, Interval, Ints, Mask, renumber
from calibration.stats.bootstrap import DRAWS

# A judge's outcomes; 0 is a fail.
PASS = 1
NO_ANSWER = 2


def judged_rate(judge: Ints, case: Ints) -> Estimate | None:
    """Among the items that the judge answered."""
    passed = (judge == PASS)[judge != NO_ANSWER]
    case = case[judge != NO_ANSWER]
    if not len(passed):
        return None
    rate = float(passed.mean())
    return _jeffreys(rate, len(passed) / _design_effect(passed - rate, case))


def weighted_rate(passed: Floats, case: Ints, weight: Floats) -> Estimate:
    """`passed` is the share of reviewers who passed each item."""
    rate = float(np.average(passed, weights=weight))
    worth = weight.sum() ** 2 / (weight @ weight) / _design_effect(weight * (passed - rate), case)
    return _jeffreys(rate, worth)


def corrected_rate(
    judge: Ints, humans: Floats, case: Ints, weight: Floats | None = None, inapplicable: Mask | None = None
) -> Estimate | None:
    """`humans` is the share of reviewers who passed each item, or NaN. The judge's no answers are a third group.

    `weight` matters where the items were picked by something other than this judge's label. The rate is of the items
    to which the criterion applies, so each group shrinks by its share that the reviewers found `inapplicable`.
    """
    labelled = ~np.isnan(humans)
    if not labelled.any():
        return None
    groups = NO_ANSWER + 1 if (judge == NO_ANSWER).any() else NO_ANSWER
    weight = np.ones(len(judge)) if weight is None else weight
    set_aside = np.zeros(groups) if inapplicable is None else np.bincount(judge, weight * inapplicable, groups)
    weight = np.where(labelled, weight, 0.0)
    total = np.bincount(judge, weight, groups)
    applies = np.divide(total, total + set_aside, out=np.ones(groups), where=set_aside > 0)
    judged = np.bincount(judge, minlength=groups)
    sizes = judged * applies
    share_of_group = weight / np.where(total > 0, total, 1)[judge]
    rates = np.where(total > 0, np.bincount(judge, share_of_group * np.nan_to_num(humans), groups), 0.5)
    value = float(sizes @ rates / sizes.sum())

    # Unequal weights make a group's labelled items worth fewer equal ones (Kish 1965).
    checked = 1 / np.where(total > 0, np.bincount(judge, share_of_group**2, groups), np.inf)
    residuals = np.nan_to_num(humans - rates[judge]) * share_of_group * sizes[judge]
    worth = 1 / _design_effect(rates[judge] - value + residuals, case)
    cases = renumber(case[labelled]).groups
    if 1 < cases < labelled.sum():
        # The design effect is itself estimated, from the labelled cases.
        worth *= (special.ndtri(0.975) / special.stdtrit(cases - 1, 0.975)) ** 2 * (cases - 1) / cases
    rng = np.random.default_rng(SEED)
    shares = rng.dirichlet(worth * judged + 0.5, DRAWS)
    given = rng.beta(worth * checked * rates + 0.5, worth * checked * (1 - rates) + 0.5, (DRAWS, groups))
    if set_aside.any():
        shares *= rng.beta(worth * total + 0.5, worth * set_aside + 0.5, (DRAWS, groups))
        shares /= shares.sum(axis=1, keepdims=True)
    low, high = np.percentile((shares * given).sum(axis=1), [2.5, 97.5])
    return _estimate(value, low, high)


def _design_effect(influence: Floats, case: Ints) -> float:
    """How many items are worth one independent one, given that those of a case move together (Kish 1965)."""
    number, cases = renumber(case)
    if (alone := influence @ influence) < 1e-12:
        return len(case) / cases
    return float(max((np.bincount(number, influence) ** 2).sum() / alone, 1))


def _jeffreys(rate: float, worth: float) -> Estimate:
    """`worth` is how many independent items the sample is worth."""
    low, high = special.betaincinv(worth * rate + 0.5, worth * (1 - rate) + 0.5, [0.025, 0.975])
    return _estimate(rate, low, high)


def _estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(float(value), Interval(float(min(low, value)), float(max(high, value))))

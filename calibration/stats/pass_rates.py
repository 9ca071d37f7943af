"""A pass rate as a judge gives it, and as corrected by the human labels on a random sample of the same items."""

import numpy as np
from scipy import special

from calibration.stats.arrays import SEED, Estimate, Floats, Ints, renumber
from calibration.stats.bootstrap import DRAWS

# A judge's outcomes; 0 is a fail.
PASS, NO_ANSWER = 1, 2


def judged_rate(judge: Ints, case: Ints) -> Estimate | None:
    """Among the items that the judge answered."""
    passed, case = (judge == PASS)[judge != NO_ANSWER], case[judge != NO_ANSWER]
    if not len(passed):
        return None
    weight = 1 / _design_effect(passed - passed.mean(), case)
    draws = np.random.default_rng(SEED).beta(weight * passed.sum() + 0.5, weight * (~passed).sum() + 0.5, DRAWS)
    return _estimate(passed.mean(), draws)


def corrected_rate(judge: Ints, humans: Floats, case: Ints) -> Estimate | None:
    """`humans` is the share of reviewers who passed each item, or NaN. The judge's failures are a third stratum."""
    labelled = ~np.isnan(humans)
    if not labelled.any():
        return None
    strata = NO_ANSWER + (judge == NO_ANSWER).any()
    sizes, checked = np.bincount(judge, minlength=strata), np.bincount(judge[labelled], minlength=strata)
    passes = np.bincount(judge[labelled], humans[labelled], strata)
    rates = np.where(checked > 0, passes / np.maximum(checked, 1), 0.5)
    value = float(sizes @ rates / len(judge))

    residuals = np.nan_to_num(humans - rates[judge]) * (sizes / np.maximum(checked, 1))[judge]
    weight, rng = 1 / _design_effect(rates[judge] - value + residuals, case), np.random.default_rng(SEED)
    if 1 < (cases := renumber(case[labelled])[1]) < labelled.sum():
        # The design effect is itself estimated, from the labelled cases.
        weight *= (special.ndtri(0.975) / special.stdtrit(cases - 1, 0.975)) ** 2 * (cases - 1) / cases
    shares = rng.dirichlet(weight * sizes + 0.5, DRAWS)
    given = rng.beta(weight * passes + 0.5, weight * (checked - passes) + 0.5, (DRAWS, strata))
    return _estimate(value, (shares * given).sum(axis=1))


def _design_effect(influence: Floats, case: Ints) -> float:
    """How many items are worth one independent one, given that those of a case move together (Kish 1965)."""
    number, cases = renumber(case)
    if (alone := influence @ influence) < 1e-12:
        return len(case) / cases
    return float(max((np.bincount(number, influence) ** 2).sum() / alone, 1))


def _estimate(value: float, draws: Floats) -> Estimate:
    low, high = np.percentile(draws, [2.5, 97.5])
    return Estimate(float(value), (float(min(low, value)), float(max(high, value))))

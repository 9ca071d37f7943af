"""The difference in kappa between two judges on the same items."""

import numpy as np
from scipy import sparse

from calibration.stats.agreement import Sample, point_estimate
from calibration.stats.arrays import SEED, Estimate, Interval
from calibration.stats.bootstrap import DRAWS, Cases
from calibration.stats.coefficients import kappas

_BLOCKS = 16


def kappa_difference(first: Sample, second: Sample) -> Estimate | None:
    """Second minus first, with the same case weights drawn for both."""
    before = point_estimate(first)
    after = point_estimate(second)
    if before is None or after is None:
        return None
    levels = first.levels
    first_tables, total, first_prior = first.by_case()
    second_tables, _, second_prior = second.by_case()
    priors = [first_prior, second_prior]
    cases = Cases.of(sparse.csr_array(sparse.hstack([first_tables, second_tables])))
    rng = np.random.default_rng(SEED)
    shape = (DRAWS // _BLOCKS, *total.shape)
    differences = []
    for _ in range(_BLOCKS):
        drawn = cases.draw(rng, shape[0]).reshape(shape[0], 2, *shape[1:])
        # Half a case more that only one judge gets wrong, each way, so that a few lucky items prove nothing.
        slips = [prior.doubt(rng, shape, part=0.5) for prior in priors]
        scores = []
        for judge, prior in enumerate(priors):
            right_where_the_other_slips = slips[1 - judge].sum(axis=-2, keepdims=True) * np.eye(levels.count)
            table = prior.pooled(drawn[:, judge] + slips[judge] + right_where_the_other_slips)
            scores.append(kappas(levels.symmetric(table), levels))
        first_kappas, second_kappas = scores
        differences.append(second_kappas - first_kappas)
    low, high = np.nanpercentile(differences, [2.5, 97.5])
    return Estimate(after - before, Interval(float(min(low, after - before)), float(max(high, after - before))))

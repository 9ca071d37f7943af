"""The difference in kappa between two judges on the same items."""

import numpy as np

from calibration.stats.agreement import Sample, point_estimate
from calibration.stats.arrays import SEED, Estimate
from calibration.stats.bootstrap import DRAWS, Cases
from calibration.stats.coefficients import kappas

_BLOCKS = 16


def kappa_difference(first: Sample, second: Sample) -> Estimate | None:
    """Second minus first, with the same case weights drawn for both."""
    before, after, levels = point_estimate(first), point_estimate(second), first.levels
    if before is None or after is None:
        return None
    size, tables = levels.count, np.stack([first.case_tables(), second.case_tables()], axis=1)
    cases, rng = Cases.of(tables), np.random.default_rng(SEED)
    drawn = np.concatenate([cases.draw(rng, DRAWS // _BLOCKS) for _ in range(_BLOCKS)]).reshape(DRAWS, 2, size, size)
    # Half a case more that only one judge gets wrong, each way, so that a few lucky items prove nothing.
    slips = rng.standard_gamma(0.5 / (size * (size - 1)), drawn.shape) * (1 - np.eye(size))
    slips *= np.sqrt(len(first.judge) / len(tables))
    others_right = slips[:, ::-1].sum(axis=-2, keepdims=True) * np.eye(size)
    scores = kappas(levels.symmetric(drawn + slips + others_right), levels)
    low, high = np.nanpercentile(scores[:, 1] - scores[:, 0], [2.5, 97.5])
    return Estimate(after - before, (float(min(low, after - before)), float(max(high, after - before))))

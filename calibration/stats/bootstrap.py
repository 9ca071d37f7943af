"""A Bayesian bootstrap over cases (Rubin 1981), with a prior that keeps small perfect samples honest."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from calibration.stats.arrays import SEED, Floats, Interval
from calibration.stats.coefficients import Levels, alphas, kappas

DRAWS = 4000
# Draws are made in blocks, each from its own seed: memory stays small and threads cannot change the result.
_BLOCK = 250


@dataclass(frozen=True)
class Cases:
    """The distinct per-case tables, flattened and sorted, and how many cases have each."""

    tables: Floats
    counts: Floats

    @classmethod
    def of(cls, tables: Floats) -> "Cases":
        # Rounding absorbs the last-bit differences that summing in another row order leaves.
        flat = np.round(tables.reshape(len(tables), -1), 9) + 0.0
        ordered = flat[np.lexsort(flat.T[flat.any(axis=0)])]
        starts = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)])
        return cls(ordered[starts], np.diff(starts, append=len(ordered)).astype(np.float64))

    def draw(self, rng: np.random.Generator, draws: int, growth: float = 1.0) -> Floats:
        """Weighted sums of the tables. Identical cases share one Gamma weight in place of one Exp(1) each."""
        shapes = self.counts * growth
        alone = shapes == 1
        tables = self.tables.astype(np.float32)
        single = rng.standard_exponential((draws, int(alone.sum())), dtype=np.float32) @ tables[alone]
        shared = rng.standard_gamma(shapes[~alone], (draws, int((~alone).sum()))) @ self.tables[~alone]
        return np.asarray(single + shared)


def intervals(cases: Cases, levels: Levels, *, growth: float = 1.0, draws: int = DRAWS) -> dict[str, Interval]:
    """95% intervals for "kappa" and "alpha". `growth` previews them for a sample that many times larger."""
    size = levels.count
    prior_weight = np.sqrt(cases.counts @ cases.tables.sum(axis=1) / cases.counts.sum())
    diagonal = np.eye(size)

    def block(number: int) -> Floats:
        rng = np.random.default_rng([SEED, number])
        tables = cases.draw(rng, _BLOCK, growth).reshape(_BLOCK, size, size)
        doubt = rng.standard_gamma(1 / (size * (size - 1)), tables.shape) * (1 - diagonal)
        credit = rng.standard_gamma(1 / size, (_BLOCK, size, 1)) * diagonal
        ends = levels.symmetric(tables + prior_weight * np.stack([doubt, credit]))
        return np.stack([kappas(ends, levels), alphas(ends, levels)])

    numbers = range(draws // _BLOCK)
    if len(cases.counts) < 1000:
        blocks = list(map(block, numbers))
    else:
        with ThreadPoolExecutor(2) as pool:
            blocks = list(pool.map(block, numbers))
    return {
        name: (float(np.nanpercentile(lower, 2.5)), float(np.nanpercentile(upper, 97.5)))
        for name, (lower, upper) in zip(("kappa", "alpha"), np.concatenate(blocks, axis=-1), strict=True)
    }

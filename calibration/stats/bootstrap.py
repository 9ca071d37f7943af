"""A Bayesian bootstrap over cases (Rubin 1981), with a prior that keeps small perfect samples honest."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from calibration.stats.arrays import SEED, Floats, Interval, Ints
from calibration.stats.coefficients import Levels, alphas, kappas

DRAWS = 4000
# Draws are made in blocks, each from its own seed: memory stays small and threads cannot change the result.
_BLOCK = 250
_PLACES, _ROWS = 1e9, 2048


def _rounded(tables: Floats) -> Ints:
    """Absorbs the last-bit differences that summing in another row order leaves."""
    return np.rint(tables * _PLACES).astype(np.int64)


@dataclass(frozen=True)
class Cases:
    """The distinct per-case tables, flattened and sorted, and how many cases have each."""

    tables: Floats
    counts: Floats

    @classmethod
    def of(cls, tables: Floats) -> "Cases":
        flat = tables.reshape(len(tables), -1)
        # Equal tables are found by a 64-bit hash, which is far quicker than sorting them all.
        mixers = np.random.default_rng(SEED).integers(2**63, size=flat.shape[1])
        hashes = [_rounded(flat[start : start + _ROWS]) @ mixers for start in range(0, len(flat), _ROWS)]
        kind, _ = pd.factorize(np.concatenate(hashes))
        one_of_each = np.empty(kind.max() + 1, np.int64)
        one_of_each[kind] = np.arange(len(kind))
        distinct = _rounded(flat[one_of_each])
        order = np.lexsort(distinct.T)
        return cls(distinct[order] / _PLACES, np.bincount(kind)[order].astype(np.float64))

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

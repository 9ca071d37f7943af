"""Agreement among the humans."""

from dataclasses import dataclass

import krippendorff
import numpy as np
from scipy import sparse

from calibration.stats.arrays import Floats, Ints, defined, sum_by
from calibration.stats.coefficients import Levels, kappa, kappas


@dataclass(frozen=True)
class HumanAgreement:
    items: int
    kappa: float | None
    alpha: float | None


@dataclass(frozen=True)
class TwoRaters:
    first: int
    second: int
    items: int
    kappa: float | None


def ceiling_needed(threshold: float) -> float:
    """The humans' kappa that a judge needs to reach the threshold: none can exceed about its square root."""
    return threshold**2


def among_humans(counts: Floats, levels: Levels) -> HumanAgreement:
    """`counts` holds, per item, the number of humans at each level."""
    counts = counts[counts.sum(axis=1) >= 2]
    items = len(counts)
    if levels.mirrored:
        counts = np.concatenate([counts, counts[:, ::-1]])
    raters = counts.sum(axis=1, keepdims=True)
    weighted = counts / (raters * (raters - 1))
    estimate = kappa(np.maximum(weighted.T @ counts - np.diag(weighted.sum(axis=0)), 0), levels)
    if estimate is None:
        return HumanAgreement(items, None, None)
    used = counts[:, counts.any(axis=0)].astype(np.int64)
    alpha = krippendorff.alpha(value_counts=used, level_of_measurement="ordinal" if levels.ordinal else "nominal")
    return HumanAgreement(items, estimate, defined(alpha))


def each_two(item: Ints, rater: Ints, level: Ints, levels: Levels) -> list[TwoRaters]:
    """Cohen's kappa for each two raters who share an item."""
    if not len(item):
        return []
    size, raters = levels.count, int(rater.max()) + 1
    given = sparse.csr_array((np.ones(len(item)), (item, rater * size + level)))
    both = (given.T @ given).tocoo()
    first, second = both.row.astype(np.int64) // size, both.col.astype(np.int64) // size
    keep = first < second
    twos, which = np.unique(first[keep] * raters + second[keep], return_inverse=True)
    tables = np.zeros((len(twos), size, size))
    tables[which, both.row[keep] % size, both.col[keep] % size] = both.data[keep]
    scores = kappas(levels.symmetric(tables), levels)
    return [
        TwoRaters(int(two // raters), int(two % raters), int(shared), defined(score))
        for two, shared, score in zip(twos, tables.sum(axis=(1, 2)), scores, strict=True)
    ]


def each_against(rater: Ints, level: Ints, other: Floats, levels: Levels) -> list[tuple[int, float | None]]:
    """Per rater, the items compared and kappa against `other`: one row of level shares for each label."""
    size, raters = levels.count, int(rater.max(initial=-1)) + 1
    tables = sum_by(rater * size + level, other, raters * size).reshape(raters, size, size)
    scores = kappas(levels.symmetric(tables), levels)
    return [(round(table.sum()), defined(score)) for table, score in zip(tables, scores, strict=True)]

"""Agreement among the humans."""

import math
from dataclasses import dataclass
from typing import Literal

import krippendorff
import numpy as np
from scipy import sparse

from calibration.stats.arrays import Floats, Ints, defined, sum_by
from calibration.stats.coefficients import Levels, alphas, kappa, kappas

# With one level this common and so few items that have another, a single vote moves kappa by tenths.
_DOMINANT = 0.8
_FEWEST_OTHERS = 10

_MOST_CELLS_FOR_THE_LIBRARY = 5_000_000


@dataclass(frozen=True)
class HumanAgreement:
    """`match` is how often two reviewers of an item give the same label.

    `commonest` is the level given most, and `other_items` counts the items that anyone gave another.
    """

    items: int
    kappa: float | None = None
    alpha: float | None = None
    match: float | None = None
    commonest: int = 0
    commonest_share: float = 0.0
    other_items: int = 0

    @property
    def one_label_dominates(self) -> bool:
        return self.commonest_share >= _DOMINANT

    @property
    def is_too_lopsided(self) -> bool:
        """For kappa to say anything of the reviewers."""
        return self.one_label_dominates and self.other_items < _FEWEST_OTHERS


@dataclass(frozen=True)
class TwoRaters:
    first: int
    second: int
    items: int
    kappa: float | None


@dataclass(frozen=True)
class Against:
    items: int
    kappa: float | None


def ceiling(kappa: float) -> float:
    """About the most that a judge can reach against humans who agree with each other at `kappa`."""
    return math.sqrt(max(kappa, 0))


def ceiling_needed(threshold: float) -> float:
    """The humans' kappa that a judge needs to reach the threshold."""
    return threshold**2


def among_humans(counts: Floats, levels: Levels, weight: Floats | None = None) -> HumanAgreement:
    """`counts` holds, per item, the number of humans at each level."""
    shared = counts.sum(axis=1) >= 2
    items = int(shared.sum())
    if not items:
        return HumanAgreement(0)
    counts = counts[shared]
    raters = counts.sum(axis=1)
    item_weight = np.ones(items) if weight is None else weight[shared] / weight[shared].mean()
    table = _pairs_of_labels(counts, item_weight / (raters * (raters - 1)), levels)
    shares = table.sum(axis=0) / table.sum()
    commonest = int(shares.argmax())
    estimate = kappa(table, levels)
    if estimate is None:
        alpha = None
    elif weight is None and counts.size * levels.count <= _MOST_CELLS_FOR_THE_LIBRARY:
        alpha = _library_alpha(counts, levels)
    else:
        # The library takes no weights, and builds a table for each item. These are its coincidences, halved because
        # `alphas` adds the transpose.
        alpha = defined(alphas(_pairs_of_labels(counts, item_weight / (raters - 1), levels) / 2, levels))
    return HumanAgreement(
        items=items,
        kappa=estimate,
        alpha=alpha,
        match=float(np.trace(table) / table.sum()),
        commonest=commonest,
        commonest_share=float(shares[commonest]),
        other_items=int((counts[:, commonest] < raters).sum()),
    )


def _pairs_of_labels(counts: Floats, weight: Floats, levels: Levels) -> Floats:
    """The table of every ordered pair of different reviewers, where each pair on an item weighs `weight`."""
    weighted = counts * weight[:, None]
    return levels.symmetric(np.maximum(weighted.T @ counts - np.diag(weighted.sum(axis=0)), 0))


def _library_alpha(counts: Floats, levels: Levels) -> float | None:
    if levels.mirrored:
        counts = np.concatenate([counts, counts[:, ::-1]])
    used = counts[:, counts.any(axis=0)].astype(np.int64)
    measurement: Literal["ordinal", "nominal"] = "ordinal" if levels.ordinal else "nominal"
    return defined(krippendorff.alpha(value_counts=used, level_of_measurement=measurement))


def each_two(item: Ints, rater: Ints, level: Ints, levels: Levels, weight: Floats | None = None) -> list[TwoRaters]:
    """Cohen's kappa for each two raters who share an item. The arrays have an entry for each label."""
    if not len(item):
        return []
    size = levels.count
    raters = int(rater.max()) + 1
    given = sparse.csr_array((np.ones(len(item)), (item, rater * size + level)))
    weighted = given if weight is None else sparse.csr_array((weight, (item, rater * size + level)))
    both = (given.T @ weighted).tocoo()
    first = both.row.astype(np.int64) // size
    second = both.col.astype(np.int64) // size
    keep = first < second
    twos, which = np.unique(first[keep] * raters + second[keep], return_inverse=True)
    tables = np.zeros((len(twos), size, size))
    tables[which, both.row[keep] % size, both.col[keep] % size] = both.data[keep]
    scores = kappas(levels.symmetric(tables), levels)
    labelled = sparse.csr_array((np.ones(len(item)), (item, rater)))
    shared = (labelled.T @ labelled).toarray().ravel()
    return [
        TwoRaters(int(two // raters), int(two % raters), int(shared[two]), defined(score))
        for two, score in zip(twos, scores, strict=True)
    ]


def each_against(rater: Ints, level: Ints, other: Floats, levels: Levels, weight: Floats) -> list[Against]:
    """Per rater. The arrays have an entry for each label; `other`'s is a row of level shares, or of zeros."""
    size = levels.count
    raters = int(rater.max(initial=-1)) + 1
    tables = sum_by(rater * size + level, other * weight[:, None], raters * size).reshape(raters, size, size)
    scores = kappas(levels.symmetric(tables), levels)
    compared = np.bincount(rater[other.any(axis=1)], minlength=raters)
    return [Against(int(items), defined(score)) for items, score in zip(compared, scores, strict=True)]

"""Agreement of one judge with the humans, all from one weighted confusion table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from calibration.stats.arrays import Estimate, Floats, Interval, Ints, Mask, defined, renumber, sum_by
from calibration.stats.bootstrap import DRAWS, Bounds, Cases, Prior, bootstrap
from calibration.stats.coefficients import Levels, alphas, kappa, kappas
from calibration.stats.weights import Weights

FAILED = -1


@dataclass(frozen=True)
class Sample:
    """Per item: the judge's level or FAILED, the share of humans at each level, and a number for its case."""

    judge: Ints
    humans: Floats
    case: Ints
    levels: Levels
    weights: Weights | None = None

    def only(self, chosen: Mask) -> "Sample":
        at = np.flatnonzero(chosen)
        weights = self.weights.only(chosen) if self.weights else None
        return Sample(self.judge[at], self.humans[at], self.case[at], self.levels, weights)

    def judged_by(self, judge: Ints) -> "Sample":
        return replace(self, judge=judge)

    def cut(self, pass_from: int) -> "Sample":
        """The same labels as fail or pass."""
        judge = np.where(self.judge == FAILED, FAILED, self.judge >= pass_from).astype(np.int64)
        humans = np.stack([self.humans[:, :pass_from].sum(axis=1), self.humans[:, pass_from:].sum(axis=1)], axis=1)
        return Sample(judge, humans, self.case, Levels(2), self.weights)

    def weighted_humans(self) -> Floats:
        """`humans`, with each item's row scaled so that all of them still add up to the number of items."""
        if self.weights is None or not len(self.judge):
            return self.humans
        return np.asarray(self.humans * (self.weights.weight / self.weights.weight.mean())[:, None])

    def guess(self) -> Floats:
        """What no answer counts as: a pick at the humans' rates. Dropping it would reward ducking hard items."""
        rates: Floats = self.weighted_humans().sum(axis=0) / max(len(self.humans), 1)
        return (rates + rates[::-1]) / 2 if self.levels.mirrored else rates

    def table(self) -> Floats:
        """Judge in rows, humans in columns."""
        return np.asarray(self._tables(self.weighted_humans(), np.zeros_like(self.case), 1)[0])

    def by_case(self) -> tuple[Floats, Prior]:
        """Each case's unweighted table in each stratum, and the prior that goes with them."""
        case, cases = renumber(self.case)
        if self.weights is None:
            return self._tables(self.humans, case, cases)[:, None], Prior.unweighted(
                self.levels.count, len(case) / cases
            )
        stratum, strata = renumber(self.weights.stratum)
        tables = self._tables(self.humans, case * strata + stratum, cases * strata)
        tables = tables.reshape(cases, strata, *tables.shape[1:])
        cases_in_each = tables.any(axis=(-2, -1)).sum(axis=0)
        sizes = np.bincount(stratum, self.weights.weight) / self.weights.weight.mean()
        return tables, Prior.in_strata(tables.sum(axis=0), cases_in_each, sizes)

    def _tables(self, humans: Floats, group: Ints, groups: int) -> Floats:
        size = self.levels.count
        failed = self.judge == FAILED
        answered = ~failed if failed.any() else slice(None)
        rows = group[answered] * size + self.judge[answered]
        tables = sum_by(rows, humans[answered], groups * size).reshape(groups, size, size)
        if failed.any():
            tables += self.guess()[:, None] * sum_by(group[failed], humans[failed], groups)[:, None, :]
        return self.levels.symmetric(tables)


@dataclass(frozen=True)
class Agreement:
    """The counts are of items as they are. `table` is weighted, and adds up to `items`."""

    items: int
    cases: int
    failed: int
    table: Floats
    levels: Levels
    kappa: float | None = None
    alpha: float | None = None
    match: float | None = None
    bounds: Mapping[str, Bounds] = field(default_factory=dict)

    def estimate(self, statistic: str) -> float | None:
        return self.kappa if statistic == "kappa" else self.alpha

    def interval(self, statistic: str) -> Interval | None:
        return self.bounds[statistic].interval if statistic in self.bounds else None

    @property
    def kappa_interval(self) -> Interval | None:
        return self.interval("kappa")

    @property
    def alpha_interval(self) -> Interval | None:
        return self.interval("alpha")

    @property
    def recall(self) -> list[float | None]:
        return self._share_on_diagonal(self.table.sum(axis=0))

    @property
    def precision(self) -> list[float | None]:
        return self._share_on_diagonal(self.table.sum(axis=1))

    @property
    def fail_recall(self) -> Estimate | None:
        """Of a pass/fail table: the share of the humans' fails that the judge failed."""
        return self._recall_of(0, "fail_recall")

    @property
    def pass_recall(self) -> Estimate | None:
        return self._recall_of(1, "pass_recall")

    def _recall_of(self, level: int, name: str) -> Estimate | None:
        interval = self.interval(name)
        if interval is None or (recall := self.recall[level]) is None:
            return None
        return Estimate(recall, Interval(min(interval.low, recall), max(interval.high, recall)))

    def _share_on_diagonal(self, totals: Floats) -> list[float | None]:
        return [float(hit / total) if total else None for hit, total in zip(np.diag(self.table), totals, strict=True)]

    @property
    def mean_difference(self) -> float | None:
        """Judge minus humans, in levels."""
        return self._ordinal_mean(self._steps)

    @property
    def within_one(self) -> float | None:
        return self._ordinal_mean((np.abs(self._steps) <= 1).astype(np.int64))

    @property
    def _steps(self) -> Ints:
        return np.subtract.outer(np.arange(self.levels.count), np.arange(self.levels.count))

    def _ordinal_mean(self, per_cell: Ints) -> float | None:
        return float((self.table * per_cell).sum() / self.items) if self.levels.ordinal and self.items else None


def agreement(sample: Sample, *, draws: int = DRAWS) -> Agreement:
    levels = sample.levels
    items = len(sample.judge)
    if not items:
        return Agreement(0, 0, 0, sample.table(), levels)
    tables, prior = sample.by_case()
    table = prior.pooled(np.einsum("csij->sij", tables))
    failed = int((sample.judge == FAILED).sum())
    counts = Agreement(items, len(tables), failed, table, levels, match=float(np.trace(table) / items))
    estimate = kappa(table, levels)
    if estimate is None:
        return counts
    bounds = bootstrap(Cases.of(tables), prior, levels, draws=draws)
    return replace(counts, kappa=estimate, alpha=defined(alphas(table, levels)), bounds=bounds)


def point_estimate(sample: Sample, statistic: str = "kappa") -> float | None:
    """The figure alone, for the many side figures that need no interval."""
    return defined((kappas if statistic == "kappa" else alphas)(sample.table(), sample.levels))


def against_majority(sample: Sample) -> tuple[float | None, int]:
    """Kappa against the level that most humans chose, and the number of split items left out of it."""
    clear = sample.humans.max(axis=1, initial=0) > 0.5
    majority = replace(sample, humans=(sample.humans > 0.5).astype(np.float64))
    return point_estimate(majority.only(clear)), int((~clear).sum())

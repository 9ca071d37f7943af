"""Agreement of one judge with the humans, all from one weighted confusion table."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from calibration.stats.arrays import Floats, Interval, Ints, defined, renumber, sum_by
from calibration.stats.bootstrap import DRAWS, Cases, intervals
from calibration.stats.coefficients import Levels, alphas, kappa, kappas

FAILED = -1


@dataclass(frozen=True)
class Sample:
    """Per item: the judge's level or FAILED, the share of humans at each level, and a number for its case."""

    judge: Ints
    humans: Floats
    case: Ints
    levels: Levels

    def only(self, chosen: NDArray[np.bool_]) -> "Sample":
        at = np.flatnonzero(chosen)
        return Sample(self.judge[at], self.humans[at], self.case[at], self.levels)

    def judged_by(self, judge: Ints) -> "Sample":
        return replace(self, judge=judge)

    def cut(self, pass_from: int) -> "Sample":
        """The same labels as fail or pass."""
        judge = np.where(self.judge == FAILED, FAILED, self.judge >= pass_from).astype(np.int64)
        humans = np.stack([self.humans[:, :pass_from].sum(axis=1), self.humans[:, pass_from:].sum(axis=1)], axis=1)
        return Sample(judge, humans, self.case, Levels(2))

    def guess(self) -> Floats:
        """What a failure counts as: a pick at the humans' rates. Dropping it would reward failing on hard items."""
        rates: Floats = self.humans.sum(axis=0) / max(len(self.humans), 1)
        return (rates + rates[::-1]) / 2 if self.levels.mirrored else rates

    def case_tables(self) -> Floats:
        """Each case's part of the table: judge in rows, humans in columns."""
        return self._tables(*renumber(self.case))

    def table(self) -> Floats:
        return np.asarray(self._tables(np.zeros_like(self.case), 1)[0])

    def _tables(self, group: Ints, groups: int) -> Floats:
        size, failed = self.levels.count, self.judge == FAILED
        answered = ~failed if failed.any() else slice(None)
        rows = group[answered] * size + self.judge[answered]
        tables = sum_by(rows, self.humans[answered], groups * size).reshape(groups, size, size)
        if failed.any():
            tables += self.guess()[:, None] * sum_by(group[failed], self.humans[failed], groups)[:, None, :]
        return self.levels.symmetric(tables)


@dataclass(frozen=True)
class Agreement:
    items: int
    cases: int
    failed: int
    table: Floats
    levels: Levels
    kappa: float | None = None
    alpha: float | None = None
    match: float | None = None
    kappa_interval: Interval | None = None
    alpha_interval: Interval | None = None

    def estimate(self, statistic: str) -> float | None:
        return self.kappa if statistic == "kappa" else self.alpha

    def interval(self, statistic: str) -> Interval | None:
        return self.kappa_interval if statistic == "kappa" else self.alpha_interval

    @property
    def recall(self) -> list[float | None]:
        return self._share_on_diagonal(self.table.sum(axis=0))

    @property
    def precision(self) -> list[float | None]:
        return self._share_on_diagonal(self.table.sum(axis=1))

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
    levels, tables = sample.levels, sample.case_tables()
    table = np.einsum("cij->ij", tables)
    counts = Agreement(len(sample.judge), len(tables), int((sample.judge == FAILED).sum()), table, levels)
    if not counts.items:
        return counts
    counts = replace(counts, match=float(np.trace(table) / counts.items))
    estimate = kappa(table, levels)
    if estimate is None:
        return counts
    ends = intervals(Cases.of(tables), levels, draws=draws)
    alpha = defined(alphas(table, levels))
    return replace(counts, kappa=estimate, alpha=alpha, kappa_interval=ends["kappa"], alpha_interval=ends["alpha"])


def point_estimate(sample: Sample, statistic: str = "kappa") -> float | None:
    """The figure alone, for the many side figures that need no interval."""
    return defined((kappas if statistic == "kappa" else alphas)(sample.table(), sample.levels))


def against_majority(sample: Sample) -> tuple[float | None, int]:
    """Kappa against the level that most humans chose, and the number of split items left out of it."""
    clear = sample.humans.max(axis=1, initial=0) > 0.5
    majority = replace(sample, humans=(sample.humans > 0.5).astype(np.float64))
    return point_estimate(majority.only(clear)), int((~clear).sum())

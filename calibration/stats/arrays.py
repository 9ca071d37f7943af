"""Array types and the few operations that every figure shares."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Interval = tuple[float, float]

SEED = 20_080


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval

    @property
    def clear_of_zero(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0


def defined(value: float | Floats) -> float | None:
    return float(value) if np.isfinite(value) else None


def sum_by(groups: Ints, values: Floats, count: int) -> Floats:
    """The sum of the rows of `values` in each of `count` groups."""
    width = values.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    return np.bincount(cells, values.ravel(), count * width).reshape(count, width).astype(np.float64, copy=False)


def renumber(codes: Ints) -> tuple[Ints, int]:
    """The same grouping, numbered 0 to count - 1."""
    distinct, numbers = np.unique(codes, return_inverse=True)
    return numbers, len(distinct)

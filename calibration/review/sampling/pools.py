"""A set of items that a round can draw from without listing them all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from calibration.stats.arrays import Ints


class Candidate(NamedTuple):
    """`item` is None until the item is made. A single response has no side b."""

    item: str | None
    case: str
    system_a: str | None
    response_a: str | None
    system_b: str | None
    response_b: str | None


@dataclass(frozen=True)
class Pool:
    """`pick` gives the members with these numbers, which run from 0 to `size` - 1."""

    category: str
    size: int
    pick: Callable[[Ints], list[Candidate]]
    stratum: str = ""

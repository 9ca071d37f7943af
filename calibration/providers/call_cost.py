"""What calls cost, in US dollars."""

from collections.abc import Iterable

from calibration.providers.catalog import prices_of
from calibration.providers.types import Reply

BATCH_SHARE = 0.5
_CACHE_WRITE = 1.25


def price(model: str, fresh: float, output: float, *, cached: float = 0, caching: float = 0) -> float | None:
    """Of so many tokens: `cached` are read from the cache and `caching` are written to it."""
    if (prices := prices_of(model)) is None:
        return None
    return ((fresh + caching * _CACHE_WRITE) * prices.input + output * prices.output + cached * prices.cached) / 1e6


def total_cost(replies: Iterable[Reply]) -> float | None:
    costs = [reply.cost for reply in replies]
    return None if None in costs else sum(cost or 0 for cost in costs)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"

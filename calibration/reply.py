"""What came back from the API, and what it cost."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

# US dollars for a million tokens in, out and read from the cache, as listed in December 2026.
_PRICES = {
    "claude-(fable|mythos)-5-1": (10, 50, 0.25),
    "claude-(fable|mythos)-5": (10, 50, 1),
    "claude-opus-5-5": (4, 20, 0.2),
    "claude-opus-(5|4-[5-8])": (5, 25, 0.5),
    "claude-sonnet-5(-[56])?": (2, 10, 0.2),
    "claude-sonnet-4-[56]": (3, 15, 0.3),
    "claude-haiku-4-5": (1, 5, 0.1),
}
REFUSED = "the model refused."
_CACHE_WRITE, BATCH_SHARE = 1.25, 0.5


@dataclass(frozen=True)
class Reply:
    """`failure` says why there is no usable answer. No `cost`: the model's price is unknown."""

    model: str
    text: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    failure: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0


def price(model: str, fresh: float, output: float, *, cached: float = 0, caching: float = 0) -> float | None:
    """The price of so many tokens: `cached` are read from the cache and `caching` are written to it."""
    for pattern, (per_input, per_output, per_cached) in _PRICES.items():
        if re.fullmatch(pattern + r"(-\d{8})?", model):
            return ((fresh + caching * _CACHE_WRITE) * per_input + output * per_output + cached * per_cached) / 1e6
    return None


def total_cost(replies: Iterable[Reply]) -> float | None:
    costs = [reply.cost for reply in replies]
    return None if None in costs else sum(cost or 0 for cost in costs)


def dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:,.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"

"""The one place where paid calls are estimated, counted and stopped."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from calibration.messages.display.images import images_in
from calibration.messages.text import plain_text
from calibration.providers.prices import Tokens, dollars, price
from calibration.providers.types import Reply, Request

CHARACTERS_A_TOKEN = 3
IMAGE_TOKENS = 1600
_TAG_TOKENS = 80
_ANSWER_TOKENS = 150
_THINKING_TOKENS = {"low": 100, "medium": 400, "high": 800, None: 800, "xhigh": 2000, "max": 4000}
# The API does not cache a prompt shorter than about this.
_SHORTEST_CACHED = 1024


def expected_cost(request: Request, usual_output: float | None = None, *, may_be_cached: bool = True) -> float | None:
    """None where the price is unknown. `usual_output` is the length of earlier replies, in tokens."""
    system = len(request.system) // CHARACTERS_A_TOKEN
    message = len(plain_text(request.messages)) // CHARACTERS_A_TOKEN
    message += IMAGE_TOKENS * len(list(images_in(request.messages)))
    is_cached = may_be_cached and request.system_is_shared and system >= _SHORTEST_CACHED
    answers = len(request.schema["properties"]) if request.schema else 1
    output = usual_output or _THINKING_TOKENS[request.effort] + _ANSWER_TOKENS * answers
    tokens = Tokens(system + max(message, _TAG_TOKENS), round(output), cached=system if is_cached else 0)
    return price(request.model, tokens, request.price)


@dataclass
class Meter:
    """For one piece of work. `kept_back` is the part of the budget that it must leave for later.

    No `spent`: a call's cost was unknown. `refusal` says why it admits no more.
    """

    budget: float | None = None
    usual_output: float | None = None
    kept_back: float = 0.0
    spent: float | None = 0.0
    refusal: str = ""
    _under_way: float = 0.0
    # Of the calls that have ended, by which it learns how far off its estimates are.
    _expected: float = 0.0
    _paid: float = 0.0

    @property
    def _correction(self) -> float:
        return self._paid / self._expected if self._paid and self._expected else 1.0

    @contextmanager
    def apart(self) -> Iterator["Meter"]:
        """For calls of another kind. They count, but their cost says nothing of what the usual ones will cost."""
        other = Meter(self.budget, kept_back=self.kept_back * self._correction, spent=self.spent)
        try:
            yield other
        finally:
            self.spent = other.spent

    def admit(self, request: Request, price_share: float = 1.0) -> float | None:
        """The estimate, which is held against the budget until it is released. None: the call must not be made."""
        if self.budget is None:
            return 0.0
        estimate = expected_cost(request, self.usual_output, may_be_cached=price_share == 1)
        if estimate is None:
            self.refusal = f"Stopped, as the price of {request.model} is unknown, so the budget cannot be kept."
            return None
        if self.spent is None:
            self.refusal = "Stopped, as the service does not say what it used, so the budget cannot be kept."
            return None
        estimate *= price_share
        if self.spent + (self._under_way + estimate + self.kept_back) * self._correction > self.budget:
            self.refusal = f"Stopped at the budget of {dollars(self.budget)}."
            return None
        self._under_way += estimate
        return estimate

    def release(self, estimate: float, reply: Reply | None) -> None:
        self._under_way -= estimate
        if reply:
            self.count(reply)
        if reply and reply.cost:
            self._expected += estimate
            self._paid += reply.cost

    def count(self, reply: Reply) -> None:
        self.spent = None if self.spent is None or reply.cost is None else self.spent + reply.cost

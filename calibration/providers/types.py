"""A request and a reply in no vendor's shape, and what a provider does with them."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from calibration.messages.types import Conversation, ToolCall

Effort = Literal["low", "medium", "high", "xhigh", "max"]
Failure = Literal["refused", "cut_off", "too_long", "other_ending", "unanswered"]
# Thinking counts against this too. It is the most that Anthropic's SDK allows without streaming, rounded down.
MOST_OUTPUT_TOKENS = 20_000
_FAILURES: dict[Failure, str] = {
    "refused": "the model refused.",
    "cut_off": "the reply was cut off at the limit on its length.",
    "too_long": "the item is too long for the model.",
}


@dataclass(frozen=True)
class Request:
    """`schema` is a JSON Schema for the reply. Each of `tools` has a name and an input_schema."""

    model: str
    messages: Conversation
    system: str = ""
    # Whether many requests share this system prompt, so that the service should cache it.
    system_is_shared: bool = False
    schema: Mapping[str, Any] | None = None
    effort: Effort | None = None
    tools: Sequence[Mapping[str, Any]] = ()
    most_output_tokens: int = MOST_OUTPUT_TOKENS


@dataclass(frozen=True)
class Reply:
    """With a `failure` there is no usable answer, and `detail` may say more. No `cost`: the price is unknown."""

    model: str
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    failure: Failure | None = None
    detail: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0

    @property
    def why_it_failed(self) -> str:
        return _FAILURES.get(self.failure, self.detail) if self.failure else ""


class UnansweredError(Exception):
    """The service did not answer this time, but might if asked again. Where it never would, InputError is raised."""


class BatchRefusedError(Exception):
    """The batch was certainly not made. The cause says why."""


class BatchGoneError(Exception):
    """The service no longer has the batch."""


@dataclass(frozen=True)
class BatchResult:
    """With no `reply`, `trouble` says why, and the request may be sent again."""

    key: str
    reply: Reply | None
    trouble: str = ""


class Batches(Protocol):
    def submit(self, requests: Mapping[str, Request]) -> str:
        """Returns the batch's id. It is sent once only, since a second sending would be billed too."""

    def has_ended(self, batch: str) -> bool: ...

    def results(self, batch: str) -> Iterator[BatchResult]: ...

    def made_since(self, moment: float, size: int) -> Iterator[str]:
        """The batches of that size, newest first."""


Send = Callable[[Request], Awaitable[Reply]]


class Provider(Protocol):
    def body(self, request: Request) -> dict[str, Any]:
        """Exactly what is sent. Fingerprints and cached replies are hashes of this, so its shape must not change."""

    def check_credentials(self) -> None:
        """Raises InputError where they are not in the environment."""

    def connect(self) -> AbstractAsyncContextManager[Send]: ...

    def batches(self, model: str) -> AbstractContextManager[Batches]:
        """Any trouble with the service inside this block is an UnansweredError, or an InputError."""

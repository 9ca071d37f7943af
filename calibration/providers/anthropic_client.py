"""Talks to Anthropic's Messages API. The only importer of its SDK."""

import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message
from anthropic.types.messages import MessageBatchIndividualResponse

from calibration.errors import InputError, quote
from calibration.messages.types import ToolCall
from calibration.providers.call_cost import BATCH_SHARE, price
from calibration.providers.types import (
    BatchGoneError,
    BatchRefusedError,
    BatchResult,
    Failure,
    Reply,
    Request,
    Send,
    UnansweredError,
)

Body = Callable[[Request], dict[str, Any]]
_FAILURES: dict[str, Failure | None] = {
    "end_turn": None,
    "tool_use": None,
    "refusal": "refused",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "too_long",
}


@asynccontextmanager
async def connection(credentials: Mapping[str, Any], body: Body) -> AsyncIterator[Send]:
    async with anthropic.AsyncAnthropic(**credentials) as client:

        async def send(request: Request) -> Reply:
            try:
                message = await client.messages.create(**body(request))
            except anthropic.APIError as error:
                if _is_too_long(error.message, getattr(error, "status_code", 0)):
                    return Reply(request.model, failure="too_long")
                raise _trouble(error, request.model, credentials) from None
            except ValueError:
                message = None
            if not isinstance(message, Message) or message.usage is None:
                raise InputError("What answered is not the Messages API. Check ANTHROPIC_BASE_URL and any proxy.")
            return _reply_of(message, price_share=1)

        yield send


@contextmanager
def batches(credentials: Mapping[str, Any], body: Body, model: str) -> Iterator["_Batches"]:
    try:
        with anthropic.Anthropic(**credentials) as client:
            yield _Batches(client, body, model)
    except BatchRefusedError as refusal:
        assert isinstance(refusal.__cause__, anthropic.APIError)
        raise _trouble(refusal.__cause__, model, credentials) from None
    except anthropic.APIError as error:
        raise _trouble(error, model, credentials) from None
    except httpx2.HTTPError:
        raise UnansweredError("The connection broke.") from None


@dataclass(frozen=True)
class _Batches:
    client: anthropic.Anthropic
    body: Body
    model: str

    def submit(self, requests: Mapping[str, Request]) -> str:
        entries: Any = [{"custom_id": key, "params": self.body(request)} for key, request in requests.items()]
        try:
            # The SDK's own retry could make, and bill, the batch twice.
            return self.client.with_options(max_retries=0).messages.batches.create(requests=entries).id
        except anthropic.APIStatusError as error:
            if error.status_code < 500:
                raise BatchRefusedError from error
            raise

    def has_ended(self, batch: str) -> bool:
        try:
            return self.client.messages.batches.retrieve(batch).processing_status == "ended"
        except anthropic.NotFoundError:
            raise BatchGoneError from None

    def results(self, batch: str) -> Iterator[BatchResult]:
        try:
            yield from map(self._result, self.client.messages.batches.results(batch))
        except anthropic.NotFoundError:
            raise BatchGoneError from None

    def _result(self, entry: MessageBatchIndividualResponse) -> BatchResult:
        key = entry.custom_id
        result = entry.result
        if result.type == "succeeded":
            return BatchResult(key, _reply_of(result.message, price_share=BATCH_SHARE))
        if result.type == "expired":
            return BatchResult(key, None, "Some of the batch expired.")
        if result.type != "errored":
            return BatchResult(key, None, "Some of the batch was cancelled.")
        said = result.error.error.message
        if _is_too_long(said, 400):
            return BatchResult(key, Reply(self.model, failure="too_long"))
        return BatchResult(key, None, f"The API turned down some of the batch: {quote(said, 300)}.")

    def made_since(self, moment: float, size: int) -> Iterator[str]:
        for batch in self.client.messages.batches.list():
            if batch.created_at.timestamp() < moment:
                return
            if sum(batch.request_counts.model_dump().values()) == size:
                yield batch.id


def _reply_of(message: Message, *, price_share: float) -> Reply:
    usage = message.usage
    cached = usage.cache_read_input_tokens or 0
    caching = usage.cache_creation_input_tokens or 0
    cost = price(message.model, usage.input_tokens, usage.output_tokens, cached=cached, caching=caching)
    content = message.content or []
    failure = _FAILURES.get(str(message.stop_reason), "other_ending")
    return Reply(
        model=message.model,
        text="".join(block.text for block in content if block.type == "text"),
        tool_calls=tuple(ToolCall(block.name, block.input) for block in content if block.type == "tool_use"),
        failure=failure,
        detail=f"the reply ended with {message.stop_reason}." if failure == "other_ending" else "",
        input_tokens=usage.input_tokens + cached + caching,
        output_tokens=usage.output_tokens,
        cost=None if cost is None else cost * price_share,
    )


def _is_too_long(said: str, status: int) -> bool:
    """The one error that is the item's own, and so is stored. The API marks it only by these words."""
    return status == 413 or (status == 400 and "too long" in said)


def _trouble(error: anthropic.APIError, model: str, credentials: Mapping[str, Any]) -> InputError | UnansweredError:
    if not isinstance(error, anthropic.APIStatusError):
        return UnansweredError("The API could not be reached.")
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    said = str(detail.get("message", "")) if isinstance(detail, dict) else ""
    for key in credentials.values():
        said = said.replace(key, "[key]")
    said = said[:300]
    if error.status_code in (401, 403):
        return InputError(f"The API did not accept the key for this request. Check ANTHROPIC_API_KEY. It said: {said}")
    if error.status_code == 404:
        return InputError(f"The API does not know the model {model}. Check its id, and ANTHROPIC_BASE_URL if set.")
    out_of_credit = error.status_code == 400 and re.search("credit balance|usage limits", said)
    if error.status_code == 402 or "spend_limit" in (error.error_code or "") or out_of_credit:
        return InputError(f"The account's spend limit or credit is used up. Raise it, then run again. {said}")
    if said:
        return UnansweredError(f"The API answered {error.status_code}: {said.rstrip('.')}.")
    return UnansweredError(f"The API answered {error.status_code}.")

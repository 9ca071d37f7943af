"""Sends requests to the Messages API, a bounded number at a time."""

import asyncio
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import anthropic
from anthropic.types import Message

from calibration.errors import InputError
from calibration.judge import CONCURRENCY
from calibration.judge.key import credentials
from calibration.reply import BATCH_SHARE, REFUSED, Reply, price

Key = TypeVar("Key")
Request = dict[str, Any]
_MOST_MISSES_IN_A_ROW = 10
# Calls under way when a run is stopped are already paid for, so they get this long to finish.
_GRACE_SECONDS = 20
_FAILURES = {
    "refusal": REFUSED,
    "max_tokens": "the reply was cut off at the limit on its length.",
    "model_context_window_exceeded": "the item is too long for the model.",
}


def reply_of(message: Message, *, batch: bool = False) -> Reply:
    usage = message.usage
    cached, caching = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    cost = price(message.model, usage.input_tokens, usage.output_tokens, cached=cached, caching=caching)
    stop, content = str(message.stop_reason), message.content or []
    return Reply(
        model=message.model,
        text="".join(block.text for block in content if block.type == "text"),
        tool_calls=[{"name": block.name, "arguments": block.input} for block in content if block.type == "tool_use"],
        failure=None if stop in ("end_turn", "tool_use") else _FAILURES.get(stop, f"the reply ended with {stop}."),
        input_tokens=usage.input_tokens + cached + caching,
        output_tokens=usage.output_tokens,
        cost=cost and cost * (BATCH_SHARE if batch else 1),
    )


def too_long(model: str, said: str, status: int = 400) -> Reply | None:
    """The one error that is the item's own, and so a failure. The API marks it only by these words."""
    is_too_long = status == 413 or (status == 400 and "too long" in said)
    return Reply(model, failure=_FAILURES["model_context_window_exceeded"]) if is_too_long else None


def trouble(error: anthropic.APIError, model: str) -> str:
    """Why a request may be worth sending again. Raises where no request could succeed."""
    if not isinstance(error, anthropic.APIStatusError):
        return "The API could not be reached."
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    said = str(detail.get("message", "")) if isinstance(detail, dict) else ""
    for key in credentials().values():
        said = said.replace(key, "[key]")
    if error.status_code in (401, 403):
        raise InputError(
            f"The API did not accept the key for this request. Check ANTHROPIC_API_KEY. It said: {said[:300]}"
        )
    if error.status_code == 404:
        raise InputError(f"The API does not know the model {model}. Check its id, and ANTHROPIC_BASE_URL if set.")
    out_of_credit = error.status_code == 400 and re.search("credit balance|usage limits", said)
    if error.status_code == 402 or "spend_limit" in (error.error_code or "") or out_of_credit:
        raise InputError(f"The account's spend limit or credit is used up. Raise it, then run again. {said[:300]}")
    return f"The API answered {error.status_code}{': ' * bool(said)}{said[:300].rstrip('.')}."


@dataclass
class Sending(Generic[Key]):
    """`requests` is read only as a call can start, so it may end early. Unanswered ones are just not `received`."""

    requests: Iterable[tuple[Key, Request]]
    received: Callable[[Key, Reply], None]
    concurrency: int = CONCURRENCY
    stop_asked: Callable[[], bool] = lambda: False
    last_trouble: str = ""
    _misses: int = 0
    _stopping: bool = False
    _fatal: InputError | None = None

    def run(self) -> None:
        asyncio.run(self._run())
        if self._fatal:
            raise self._fatal

    async def _run(self) -> None:
        pending = iter(self.requests)
        async with anthropic.AsyncAnthropic(**credentials()) as client:

            async def work(*, once: bool) -> None:
                while not self._stopping and (entry := next(pending, None)):
                    await self._send(client, *entry)
                    if once:
                        return

            # The first goes alone: it fills the cache for the rest, and a bad key costs one request.
            await self._finish([asyncio.create_task(work(once=True))])
            await self._finish([asyncio.create_task(work(once=False)) for _ in range(self.concurrency)])

    async def _finish(self, workers: Sequence[asyncio.Task[None]]) -> None:
        running = set(workers)
        try:
            while running:
                self._stopping = last = self._stopping or self.stop_asked()
                wait = _GRACE_SECONDS if last else 0.5
                done, running = await asyncio.wait(running, timeout=wait, return_when=asyncio.FIRST_EXCEPTION)
                for worker in done:
                    worker.result()
                if last:
                    return
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    async def _send(self, client: anthropic.AsyncAnthropic, key: Key, request: Request) -> None:
        try:
            reply = await self._reply(client, request)
        except InputError as error:
            self._fatal, self._stopping, reply = error, True, None
        self._misses = 0 if reply else self._misses + 1
        self._stopping |= self._misses >= _MOST_MISSES_IN_A_ROW
        if reply:
            self.received(key, reply)

    async def _reply(self, client: anthropic.AsyncAnthropic, request: Request) -> Reply | None:
        try:
            message = await client.messages.create(**request)
        except anthropic.APIError as error:
            if failure := too_long(request["model"], error.message, getattr(error, "status_code", 0)):
                return failure
            self.last_trouble = trouble(error, request["model"])
            return None
        except ValueError:
            message = None
        if not isinstance(message, Message) or message.usage is None:
            raise InputError("What answered is not the Messages API. Check ANTHROPIC_BASE_URL and any proxy.")
        return reply_of(message)


def ask_all(requests: Sequence[Request]) -> list[Reply]:
    """A reply for each request. One that went unanswered is a failure."""
    replies: dict[int, Reply] = {}
    sending = Sending(enumerate(requests), replies.__setitem__)
    if requests:
        sending.run()
    return [replies.get(n) or Reply(r["model"], failure=sending.last_trouble) for n, r in enumerate(requests)]

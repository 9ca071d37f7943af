"""Sends many requests to a provider, a bounded number at a time."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from calibration.errors import InputError
from calibration.providers import CONCURRENCY
from calibration.providers.types import Provider, Reply, Request, Send, UnansweredError

Key = TypeVar("Key")
_MOST_MISSES_IN_A_ROW = 10
# Calls under way when a run is stopped are already paid for, so they get this long to finish.
_GRACE_SECONDS = 20


@dataclass
class Sending(Generic[Key]):
    """`requests` is read only as a call can start, so it may end early. Unanswered ones are just not `received`."""

    provider: Provider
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

    def unanswered(self, request: Request) -> Reply:
        """What stands for the reply to a request that got none."""
        return Reply(request.model, failure="unanswered", detail=self.last_trouble)

    async def _run(self) -> None:
        pending = iter(self.requests)
        async with self.provider.connect() as send:
            # The first goes alone: it fills the cache for the rest, and a bad key costs one request.
            await self._finish([asyncio.create_task(self._work(send, pending, once=True))])
            workers = [asyncio.create_task(self._work(send, pending, once=False)) for _ in range(self.concurrency)]
            await self._finish(workers)

    async def _work(self, send: Send, pending: Iterator[tuple[Key, Request]], *, once: bool) -> None:
        while not self._stopping and (entry := next(pending, None)):
            await self._send(send, *entry)
            if once:
                return

    async def _finish(self, workers: Sequence[asyncio.Task[None]]) -> None:
        running = set(workers)
        try:
            while running:
                self._stopping = self._stopping or self.stop_asked()
                is_last_wait = self._stopping
                wait = _GRACE_SECONDS if is_last_wait else 0.5
                done, running = await asyncio.wait(running, timeout=wait, return_when=asyncio.FIRST_EXCEPTION)
                for worker in done:
                    worker.result()
                if is_last_wait:
                    return
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    async def _send(self, send: Send, key: Key, request: Request) -> None:
        try:
            reply = await send(request)
        except InputError as error:
            self._fatal = error
            self._stopping = True
        except UnansweredError as trouble:
            self.last_trouble = str(trouble)
            self._misses += 1
            if self._misses >= _MOST_MISSES_IN_A_ROW:
                self._stopping = True
        else:
            self._misses = 0
            self.received(key, reply)


def ask_all(provider: Provider, requests: Sequence[Request]) -> list[Reply]:
    """A reply for each request. One that went unanswered is a failure."""
    replies: dict[int, Reply] = {}
    sending = Sending(provider, enumerate(requests), replies.__setitem__)
    if requests:
        sending.run()
    return [replies.get(number) or sending.unanswered(request) for number, request in enumerate(requests)]

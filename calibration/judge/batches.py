"""Message Batches: half the price, and safe to walk away from."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import anthropic
import httpx2

from calibration.errors import InputError, quote
from calibration.judge.api import Request, reply_of, too_long, trouble
from calibration.judge.key import credentials
from calibration.reply import Reply
from calibration.store import judge_runs
from calibration.store.database import Database
from calibration.store.judge_runs import Batch, Call

# Well inside the API's limits of 100,000 requests and 256 MB.
_MOST_REQUESTS, _MOST_BYTES = 10_000, 100_000_000
_LONGEST_PAUSE_SECONDS, _CLOCKS_MAY_DIFFER_SECONDS = 30, 900


@dataclass
class Batching:
    db: Database
    rater_id: int
    model: str
    received: Callable[[Call, Reply], None]
    stop_asked: Callable[[], bool]
    last_trouble: str = ""

    def run(self, requests: Iterable[tuple[Call, Request]]) -> None:
        """Submits `requests`, then collects every batch that is out, earlier runs' too."""
        try:
            with anthropic.Anthropic(**credentials()) as client:
                for chunk in _chunks(requests):
                    self._submit(client, chunk)
                for batch in judge_runs.batches(self.db, self.rater_id):
                    self._collect(client, batch)
        except (anthropic.APIError, httpx2.HTTPError) as error:
            why = trouble(error, self.model) if isinstance(error, anthropic.APIError) else "The connection broke."
            raise InputError(f"{why} Run again: a batch that was submitted is picked up, not sent twice.") from None

    def _submit(self, client: anthropic.Anthropic, chunk: list[tuple[Call, Request]]) -> None:
        batch = judge_runs.add_batch(self.db, self.rater_id, [call for call, _ in chunk])
        entries: Any = [{"custom_id": f"{batch.token}-{n}", "params": request} for n, (_, request) in enumerate(chunk)]
        try:
            # The SDK's own retry could make, and bill, the batch twice.
            made = client.with_options(max_retries=0).messages.batches.create(requests=entries)
        except anthropic.APIStatusError as error:
            if error.status_code < 500:
                judge_runs.drop_batch(self.db, batch)
            raise
        judge_runs.name_batch(self.db, batch, made.id)

    def _collect(self, client: anthropic.Anthropic, batch: Batch) -> None:
        for api_id in [batch.api_id] if batch.api_id else _lookalikes(client, batch):
            try:
                if not self._ended(client, api_id):
                    return
                if self._read(client, batch, api_id):
                    break
            except anthropic.NotFoundError:
                # Results are kept for a limited time. Its calls are simply missing again.
                continue
        judge_runs.drop_batch(self.db, batch)

    def _ended(self, client: anthropic.Anthropic, api_id: str) -> bool:
        pause = 1
        while client.messages.batches.retrieve(api_id).processing_status != "ended":
            for _ in range(pause):
                if self.stop_asked():
                    return False
                time.sleep(1)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        return True

    def _read(self, client: anthropic.Anthropic, batch: Batch, api_id: str) -> bool:
        """False if the results turn out to be another batch's."""
        for entry in client.messages.batches.results(api_id):
            token, _, number = entry.custom_id.partition("-")
            if token != batch.token:
                return False
            call, result = batch.calls[int(number)], entry.result
            if result.type == "succeeded":
                self.received(call, reply_of(result.message, batch=True))
            elif result.type != "errored":
                self.last_trouble = f"Some of the batch {'expired' if result.type == 'expired' else 'was cancelled'}."
            elif failure := too_long(self.model, result.error.error.message):
                self.received(call, failure)
            else:
                self.last_trouble = f"The API turned down some of the batch: {quote(result.error.error.message, 300)}."
        return True


def _chunks(requests: Iterable[tuple[Call, Request]]) -> Iterator[list[tuple[Call, Request]]]:
    chunk: list[tuple[Call, Request]] = []
    size = 0
    for entry in requests:
        chunk.append(entry)
        size += len(json.dumps(entry[1]))
        if len(chunk) == _MOST_REQUESTS or size > _MOST_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _lookalikes(client: anthropic.Anthropic, batch: Batch) -> Iterator[str]:
    """For a batch whose submission was never confirmed: those of its size made since. They come newest first."""
    for other in client.messages.batches.list():
        if other.created_at.timestamp() < batch.sent_at - _CLOCKS_MAY_DIFFER_SECONDS:
            return
        if sum(other.request_counts.to_dict().values()) == len(batch.calls):  # type: ignore[arg-type]
            yield other.id

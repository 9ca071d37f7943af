"""Ids for one conversation's tool calls. Some shapes give none, so they are made up, and results paired in order."""

import re
from itertools import count
from typing import NamedTuple

from calibration.support.errors import InputError


class _AwaitedCall(NamedTuple):
    given_id: str
    sent_id: str


class CallIds:
    def __init__(self) -> None:
        self._numbers = count(1)
        self._awaited: list[_AwaitedCall] = []
        self._ids: set[str] = set()

    @property
    def are_all_answered(self) -> bool:
        return not self._awaited

    def asked(self, call_id: str) -> str:
        """The API takes no id twice, though traces do repeat them."""
        sent_id = _legal(call_id)
        while not sent_id or sent_id in self._ids:
            sent_id = f"call_{next(self._numbers)}"
        self._ids.add(sent_id)
        self._awaited.append(_AwaitedCall(call_id, sent_id))
        return sent_id

    def answered(self, call_id: str) -> str:
        if not self._awaited:
            if not call_id:
                raise InputError("A tool's result follows no call, so it cannot be sent.")
            return _legal(call_id)
        call = next((call for call in self._awaited if call.given_id == call_id), self._awaited[0])
        self._awaited.remove(call)
        return call.sent_id


def _legal(call_id: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", call_id)

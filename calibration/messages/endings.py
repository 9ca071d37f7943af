"""Tells a finished answer from an API's error, a refusal and a reply that was cut off."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from calibration.messages.json_text import json_in
from calibration.messages.parsing import message_fields, parse
from calibration.messages.types import Refusal

Ending = Literal["finished", "error", "refused", "cut_off"]
_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("refusal", "content_filter"), "refused"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length", "incomplete"), "cut_off"),
    **dict.fromkeys(("model_context_window_exceeded", "pause_turn", "in_progress", "queued"), "cut_off"),
    **dict.fromkeys(("error", "failed", "cancelled"), "error"),
}
_BESIDE_AN_ERROR = {"type", "object", "status", "status_code", "statusCode", "code", "message", "request_id", "user_id"}
# How the SDKs' exceptions read once a script has saved str(error) as the response.
_EXCEPTION = re.compile(r"Error code: \d{3}\b")


def ending_of(text: str) -> Ending:
    value = json_in(text)
    if _EXCEPTION.match(text) or _is_an_error_body(value):
        return "error"
    conversation = parse(value)
    if conversation is None:
        return "finished"
    stated = [_ENDINGS[reason] for reason in _stop_reasons(value) if isinstance(reason, str) and reason in _ENDINGS]
    if stated:
        return stated[0]
    return "refused" if any(isinstance(part, Refusal) for part in conversation[-1].parts) else "finished"


def _is_an_error_body(value: Any) -> bool:
    match value:
        case [dict() as only]:
            return _is_an_error_body(only)
        case {"type": "error"} | {"object": "error"}:
            return bool(value.keys() & {"error", "message"})
        case {"error": error} if error:
            return "choices" in value or value.keys() - {"error"} <= _BESIDE_AN_ERROR
        case {"choices": []}:
            return "model" in value
    return False


def _stop_reasons(value: Any) -> Iterator[Any]:
    """Wherever a vendor says why its last message ended."""
    match value:
        case [*_, last] | {"messages": [*_, last]} | {"choices": [last, *_]}:
            yield from _stop_reasons(last)
        case {"output": list(), "incomplete_details": {"reason": reason}}:
            yield from (reason, "incomplete")
        case {"output": list(), "status": status}:
            yield status
        case dict():
            fields = message_fields(value) or value
            metadata = fields.get("response_metadata")
            for holder in (fields, metadata) if isinstance(metadata, dict) else (fields,):
                yield from (holder.get(key) for key in ("stop_reason", "finish_reason", "done_reason"))
            if fields.get("type") == "message":
                yield fields.get("status")

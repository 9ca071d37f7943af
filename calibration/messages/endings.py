"""Tells a finished answer from an API's error, a refusal and a reply that was cut off."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from calibration.messages.envelopes import unwrapped
from calibration.messages.json_text import json_in
from calibration.messages.parsing import message_fields, parse
from calibration.messages.types import Refusal

# An "error object" may be a service's or the answer's own. "unreadable" is a reply in a form that hides how it ended.
Ending = Literal["finished", "error", "error object", "refused", "cut_off", "unreadable"]
_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("refusal", "content_filter", "content_filtered", "safety", "guardrail_intervened"), "refused"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length", "incomplete"), "cut_off"),
    **dict.fromkeys(("model_context_window_exceeded", "pause_turn", "in_progress", "queued"), "cut_off"),
    **dict.fromkeys(("error", "failed", "cancelled"), "error"),
}
_REASON_KEYS = ("stop_reason", "finish_reason", "done_reason", "stopReason", "finishReason")
_BESIDE_AN_ERROR = {"type", "object", "status", "status_code", "statusCode", "code", "message", "request_id", "user_id"}
# How the SDKs' exceptions and a proxy's error page read once a script has saved them as the response.
_SAVED_ERROR = re.compile(
    r"""Error code: \d{3}(?: - |\s*\Z)|(?:Request timed out|Connection error)\.\s*\Z"""
    r"|(?:RateLimit|API\w*|InternalServer|Authentication|BadRequest|Overloaded)Error\(.*\)\s*\Z"
    r"|\s*<(?:!DOCTYPE|html).{0,500}?<title>\s*[45]\d\d ",
    re.DOTALL,
)
_REPLY_AS_JSON = re.compile(rf"""\s*[\[{{]\s*["'{{].*["'](?:{"|".join(_REASON_KEYS)}|custom_id)["']\s*:""", re.DOTALL)
_REPLY_AS_PYTHON_PRINTS_IT = re.compile(
    r"""\[?(?:\w+\()?(?:id|content|model)=["'\[N].*\b(?:role|additional_kwargs|finish_reason|stop_reason)="""
    r"|={5,} \w+ Message ={5,}",
    re.DOTALL,
)


def ending_named(reason: Any) -> Ending:
    """From a service's own word for why it stopped."""
    return _ENDINGS.get(reason.strip().lower(), "finished") if isinstance(reason, str) else "finished"


def ending_of(text: str) -> Ending:
    value = unwrapped(json_in(text))
    if _SAVED_ERROR.match(text):
        return "error"
    if error := _error_in(value):
        return error
    conversation = parse(value)
    if conversation is None:
        return "unreadable" if _REPLY_AS_JSON.match(text) or _REPLY_AS_PYTHON_PRINTS_IT.match(text) else "finished"
    match value:
        case {"choices": [_, _, *_]}:
            return "unreadable"
    for reason in _stop_reasons(value):
        if ending_named(reason) != "finished":
            return ending_named(reason)
    return "refused" if any(isinstance(part, Refusal) for part in conversation[-1].parts) else "finished"


def _error_in(value: Any) -> Ending | None:
    match value:
        case [dict() as only]:
            return _error_in(only)
        case {"type": "error", "error": dict()} | {"object": "error", "message": _} | {"choices": [], "model": _}:
            return "error"
        case {"error": error} if error and value.keys() & {"choices", "custom_id"}:
            return "error"
        case {"type": "expired" | "canceled"} if len(value) == 1:
            return "error"
        case {"error": {"message": _} as error} if error.keys() & {"type", "param", "status"}:
            return "error" if value.keys() - {"error"} <= _BESIDE_AN_ERROR else None
        case {"message": str(), "type": str(), "code": _} if value.keys() <= {"message", "type", "code", "param"}:
            return "error" if "param" in value else "error object"
        case {"type": "error", "message": _}:
            return "error object"
        case {"error": error} if error and value.keys() - {"error"} <= _BESIDE_AN_ERROR:
            return "error object"
    return None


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
            yield from (fields.get(key) for key in _REASON_KEYS)
            if isinstance(metadata := fields.get("response_metadata"), dict):
                yield from (metadata.get(key) for key in (*_REASON_KEYS, "status"))
            if fields.get("type") == "message":
                yield fields.get("status")

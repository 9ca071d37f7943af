"""Anthropic's Messages API: what it is sent. `anthropic_client` sends it, and is loaded only when it must."""

import os
import re
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from itertools import count, groupby
from typing import Any, NamedTuple

from calibration.errors import InputError, quote
from calibration.messages.json_text import json_text
from calibration.messages.types import (
    ASSISTANT,
    TOOL,
    USER,
    Conversation,
    Image,
    Message,
    Part,
    Refusal,
    Text,
    ToolCall,
    ToolResult,
    Unknown,
)
from calibration.providers.types import Batches, Request, Send

_VARIABLES = {"api_key": "ANTHROPIC_API_KEY", "auth_token": "ANTHROPIC_AUTH_TOKEN"}
# Each of Anthropic's own blocks, with a key that tells it from another vendor's block of the same type.
_OWN_BLOCKS = {
    "text": "text",
    "image": "source",
    "document": "source",
    "search_result": "source",
    "thinking": "signature",
    "redacted_thinking": "data",
    "tool_use": "input",
    "server_tool_use": "input",
    "container_upload": "file_id",
}


class Anthropic:
    def body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {"model": request.model, "max_tokens": request.most_output_tokens}
        body["messages"] = _Writer().messages(request.messages)
        if request.system_is_shared:
            body["system"] = [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]
        elif request.system:
            body["system"] = request.system
        if request.tools:
            body["tools"] = list(request.tools)
        output: dict[str, Any] = {}
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        if request.effort:
            output["effort"] = request.effort
        if output:
            body["output_config"] = output
        return body

    def check_credentials(self) -> None:
        _credentials()

    def connect(self) -> AbstractAsyncContextManager[Send]:
        from calibration.providers.anthropic_client import connection

        return connection(_credentials(), self.body)

    def batches(self, model: str) -> AbstractContextManager[Batches]:
        from calibration.providers.anthropic_client import batches

        return batches(_credentials(), self.body, model)


def _credentials() -> dict[str, str]:
    """From the environment alone, so that the SDK looks nowhere else."""
    found = {name: key for name, variable in _VARIABLES.items() if (key := os.environ.get(variable, "").strip())}
    if not found or not all(key.isascii() and key.isprintable() for key in found.values()):
        raise InputError("Set ANTHROPIC_API_KEY to your key, in the environment that calibration is started from.")
    return found


class _AwaitedCall(NamedTuple):
    given_id: str
    sent_id: str


class _Writer:
    """Writes one conversation. Some shapes give calls no ids, so it makes them up and pairs results in order."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._awaited: list[_AwaitedCall] = []
        self._ids: set[str] = set()

    def messages(self, conversation: Conversation) -> list[dict[str, Any]]:
        written: list[dict[str, Any]] = []
        follows_a_result = False
        for _, run in groupby(conversation, key=lambda message: id(message.written or message)):
            pieces = list(run)
            if _is_in_its_own_shape(pieces[0].written):
                # As it is, it keeps what only this API knows: thinking signatures, documents and cache marks.
                written.append({"role": pieces[0].written["role"], "content": pieces[0].written["content"]})
                follows_a_result = False
                continue
            for message in pieces:
                if message.role == TOOL and follows_a_result:
                    written[-1]["content"] += self._blocks(message.parts)
                else:
                    written.append(self._message(message))
                follows_a_result = message.role == TOOL
        _refuse_unanswered_calls(written)
        return written

    def _message(self, message: Message) -> dict[str, Any]:
        if message.role not in (USER, ASSISTANT, TOOL):
            raise InputError(f"A message has the role {quote(message.role)}, which Anthropic's API does not take.")
        role = ASSISTANT if message.role == ASSISTANT else USER
        match message.parts:
            case (Text(text),):
                return {"role": role, "content": text}
        return {"role": role, "content": self._blocks(message.parts)}

    def _blocks(self, parts: tuple[Part, ...]) -> list[dict[str, Any]]:
        return [self._block(part) for part in parts if part != Refusal("")]

    def _block(self, part: Part) -> dict[str, Any]:
        match part:
            case Text(text) | Refusal(text):
                return {"type": "text", "text": text}
            case Image(address):
                return {"type": "image", "source": _image_source(address)}
            case ToolCall(name, arguments, call_id):
                if not isinstance(arguments, dict):
                    raise InputError(
                        f"The arguments of a call to {quote(name)} are not a JSON object, so it cannot be sent."
                    )
                return {"type": "tool_use", "id": self._asked(call_id), "name": name, "input": arguments}
            case ToolResult(parts, is_error, call_id):
                block = {"type": "tool_result", "tool_use_id": self._answered(call_id), "content": self._blocks(parts)}
                return block | {"is_error": True} if is_error else block
            case Unknown(value):
                raise InputError(
                    f"A part of a message is not understood, so it cannot be sent: {quote(json_text(value))}."
                )

    def _asked(self, call_id: str) -> str:
        """The API takes no id twice, though traces do repeat them."""
        sent_id = _legal(call_id)
        while not sent_id or sent_id in self._ids:
            sent_id = f"call_{next(self._numbers)}"
        self._ids.add(sent_id)
        self._awaited.append(_AwaitedCall(call_id, sent_id))
        return sent_id

    def _answered(self, call_id: str) -> str:
        if not self._awaited:
            if not call_id:
                raise InputError("A tool's result follows no call, so it cannot be sent.")
            return _legal(call_id)
        call = next((call for call in self._awaited if call.given_id == call_id), self._awaited[0])
        self._awaited.remove(call)
        return call.sent_id


def _refuse_unanswered_calls(messages: list[dict[str, Any]]) -> None:
    answered = {block.get("tool_use_id") for block in _all_blocks(messages)}
    for block in _all_blocks(messages):
        if block.get("type") == "tool_use" and block.get("id") not in answered:
            raise InputError(f"A call to {quote(block.get('name'))} has no result after it, so it cannot be sent.")


def _all_blocks(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [block for message in messages if isinstance(message["content"], list) for block in message["content"]]


def _legal(call_id: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", call_id)


def _image_source(address: str) -> dict[str, str]:
    if embedded := re.fullmatch(r"data:(?P<type>[^;,]*);base64,(?P<data>.*)", address, re.DOTALL):
        return {"type": "base64", "media_type": embedded["type"], "data": embedded["data"]}
    return {"type": "url", "url": address}


def _is_in_its_own_shape(written: Any) -> bool:
    if not isinstance(written, dict) or written.get("role") not in (USER, ASSISTANT):
        return False
    if any(written.get(key) for key in ("tool_calls", "toolCalls", "function_call", "refusal")):
        return False
    content = written.get("content")
    return isinstance(content, str) or (isinstance(content, list) and all(map(_is_its_own_block, content)))


def _is_its_own_block(block: Any) -> bool:
    if not isinstance(block, dict) or "internal" in block:
        return False
    return "tool_use_id" in block or _OWN_BLOCKS.get(str(block.get("type")), "") in block

"""One invented exchange as each vendor's own library writes it, but for OpenTelemetry's, which follows its schema."""

import json
from pathlib import Path

from calibration.messages.types import Message, Text, ToolCall, ToolResult

_WRITTEN = list(map(json.loads, (Path(__file__).parents[1] / "messages" / "shapes.jsonl").read_text().splitlines()))
CONVERSATIONS = {row["shape"]: row["value"] for row in _WRITTEN if row["kind"] == "conversation"}
REPLIES = {row["shape"]: row["value"] for row in _WRITTEN if row["kind"] == "reply"}

_CALL = {"type": "tool_call", "id": "call_1", "name": "refund", "arguments": {"amount": 500}}
REPLIES["opentelemetry"] = [
    {"role": "assistant", "parts": [{"type": "text", "content": "One moment."}, _CALL], "finish_reason": "tool_call"}
]
CONVERSATIONS["opentelemetry"] = [
    {"role": "user", "parts": [{"type": "text", "content": "Refund my boots."}]},
    *REPLIES["opentelemetry"],
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "call_1", "response": "Refunded 500."}]},
    {"role": "assistant", "parts": [{"type": "text", "content": "It is done."}]},
]

REPLY = Message("assistant", (Text("One moment."), ToolCall("refund", {"amount": 500})))
CONVERSATION = (
    Message("user", (Text("Refund my boots."),)),
    REPLY,
    Message("tool", (ToolResult((Text("Refunded 500."),)),)),
    Message("assistant", (Text("It is done."),)),
)

"""Takes the text and the tool calls out of a response, in this project's form, Anthropic's or OpenAI's."""

import json
from contextlib import suppress
from typing import Any

from calibration.gate.json_schema import parsed
from calibration.study import is_conversation

_BLOCKS = ("text", "tool_use", "thinking", "redacted_thinking")


def unpacked(text: str) -> tuple[str, list[Any]]:
    """Text that is not an SDK's message comes back as it is."""
    match value := parsed(text)[0]:
        case {"choices": [{"message": {"role": "assistant"} as message}, *_]} | ({"role": "assistant"} as message):
            messages = [message]
        case [_, *_] if is_conversation(value):
            asked = [number for number, message in enumerate(value, 1) if _is_the_users(message)]
            messages = [message for message in value[max(asked, default=0) :] if message["role"] == "assistant"]
        case [_, *_] if all(isinstance(block, dict) and block.get("type") in _BLOCKS for block in value):
            messages = [{"content": value}]
        case _:
            return text, []
    texts, calls = [], []
    for message in messages:
        content = message.get("content")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        texts.append(content if isinstance(content, str) else "".join(str(block.get("text", "")) for block in blocks))
        calls += [*(message.get("tool_calls") or []), *filter(None, [message.get("function_call")])]
        calls += [block for block in blocks if "name" in block]
    return "\n\n".join(filter(None, texts)), calls


def _is_the_users(message: dict[str, Any]) -> bool:
    """Anthropic's API puts a tool's result in a user's turn too."""
    blocks = message["content"] if isinstance(message.get("content"), list) else []
    return message["role"] == "user" and not any(isinstance(b, dict) and b.get("type") == "tool_result" for b in blocks)


def tool_call(call: Any) -> dict[str, Any]:
    call = {"name": call} if isinstance(call, str) else call
    call = call["function"] if isinstance(call.get("function"), dict) else call
    arguments: Any = next((call[key] for key in ("arguments", "input", "parameters", "args") if call.get(key)), {})
    if isinstance(arguments, str):
        # Models do write arguments that are not JSON. That fails an expectation; it is no fault of the file.
        with suppress(ValueError):
            arguments = json.loads(arguments)
    return {"name": str(call["name"]), "arguments": arguments}

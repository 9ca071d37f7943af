"""Messages as plain text. Speakers' names, ids and hidden reasoning are gone: they can tell which system wrote it."""

from collections.abc import Sequence
from functools import partial

from calibration.messages.json_text import json_text
from calibration.messages.rewriting import rewritten
from calibration.messages.types import (
    ASSISTANT,
    USER,
    Content,
    Image,
    Part,
    Refusal,
    Text,
    ToolCall,
    ToolResult,
    Unknown,
    as_messages,
)

_SHORTEST_SHARE = 600
# A shorter first message, such as "Hi", does not show that two conversations are about one task.
SHORTEST_TELLING_OPENING = 20


def text_of(parts: Sequence[Part]) -> str:
    return "\n\n".join(filter(None, map(_part_text, parts)))


def _part_text(part: Part) -> str:
    match part:
        case Text(text) | Refusal(text):
            return text
        case Image():
            return "[image]"
        case ToolCall(name, arguments):
            return f"Calls {name}: {arguments if isinstance(arguments, str) else json_text(arguments)}"
        case ToolResult(parts):
            return text_of(parts)
        case Unknown(value):
            return json_text(value)


def plain_text(content: Content) -> str:
    if isinstance(content, str):
        return content
    return "\n\n".join(f"{message.role}: {text_of(message.parts)}" for message in content)


def first_request(trace: Content) -> str:
    """What the user says first. A plain response has none."""
    requests = (text_of(message.parts) for message in as_messages(trace, ASSISTANT) if message.role == USER)
    return next(requests, "")


def excerpt(content: Content, longest: int) -> Content:
    """A long text's beginning, with a note of how much is cut. A conversation keeps a share of every turn."""
    if len(plain_text(content)) <= longest:
        return content
    if isinstance(content, str):
        return shortened(content, longest)
    share = max(longest // len(content), _SHORTEST_SHARE)
    return tuple(rewritten(message, partial(shortened, longest=share)) for message in content)


def shortened(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:longest]}\n[… {len(text) - longest:,} more characters]"


def gist(content: Content) -> str:
    """The same for two copies of a prompt that differ only in case, spacing or being a one-turn conversation."""
    said = " ".join(text_of(message.parts) for message in as_messages(content, USER))
    return " ".join(said.casefold().split())

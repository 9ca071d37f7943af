"""Reasoning that some models write at the start of their answer, where others return it apart or not at all."""

import re
from dataclasses import replace

from calibration.messages.types import ASSISTANT, Content, Message, Text

# It may be cut off before its end, and a chat template may have given its opening tag.
_REASONING = re.compile(r"\A(?:\s*<(think|thinking)>.*?(?:</\1>|\Z)|(?!.*<think>).*?\n</think>\n)\s*", re.DOTALL)


def without_reasoning(content: Content) -> Content:
    if isinstance(content, str):
        return _REASONING.sub("", content)
    return tuple(_answer_in(message) if message.role == ASSISTANT else message for message in content)


def _answer_in(message: Message) -> Message:
    match message.parts:
        case (Text(text), *others) if _REASONING.match(text):
            answer = _REASONING.sub("", text)
            return replace(message, parts=(Text(answer), *others) if answer else tuple(others))
    return message

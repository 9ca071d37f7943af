"""Rated conversations: their prompt, response and case, found the same way for every tool."""

from typing import Any, NamedTuple

from calibration.formats.peers.peer import PeerFile, Records
from calibration.formats.readers.cells import number_in
from calibration.formats.readers.json_records import Record, as_text


class Exchange(NamedTuple):
    """Each is a text where it is one message of text, and otherwise a list of messages."""

    prompt: str | list[Record] | None
    response: str | list[Record]


def exchange_of(messages: list[Record], file: PeerFile, turns: int | None = None) -> Exchange:
    """The user's first message, and all that follows it in so many of the user's `turns`."""
    messages = [_with_plain_text(message) for message in messages]
    asked = [position for position, message in enumerate(messages) if message["role"] == "user"]
    if not asked:
        return Exchange(None, _text_or_messages(messages))
    start = asked[0]
    for message in messages[:start]:
        file.leave_out("messages before the user's first", message["role"])
    end = asked[turns] if turns and turns < len(asked) else len(messages)
    return Exchange(_text_or_messages([messages[start]]), _text_or_messages(messages[start + 1 : end]))


def _with_plain_text(message: Record) -> Record:
    content: Any = message["content"]
    if isinstance(content, list) and len(content) == 1:
        match content[0]:
            case str(text) | {"type": "text", "text": str(text)}:
                content = text
    plain_message = {"role": message["role"], "content": content}
    if message.get("tool_calls"):
        plain_message["tool_calls"] = message["tool_calls"]
    return plain_message


def _text_or_messages(messages: list[Record]) -> str | list[Record]:
    match messages:
        case []:
            return ""
        case [{"content": str(text)} as message] if "tool_calls" not in message:
            return text
    return messages


def turn_of(vote: Record) -> int | None:
    turn = number_in(vote.get("turn"))
    return int(turn) if turn else None


def has_several_turns_of_a_question(votes: Records) -> bool:
    turns = {(as_text(vote.get("question_id")), turn_of(vote)) for _, vote in votes if "question_id" in vote}
    return len(turns) > len({question for question, _ in turns})


def case_of_turn(vote: Record) -> str | None:
    """With no texts to tell them apart, the votes on two turns would replace each other."""
    question = as_text(vote["question_id"])
    turn = turn_of(vote) or 1
    return question if turn == 1 else f"{question}-turn-{turn}"

"""JSON inside a text, such as a cell or a call's arguments."""

import json
import re
from typing import Any

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|\{\s*\}|\[\s*\]|[][{},:]|[^][{},:"\s]+')


def json_in(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or list that the whole text spells, if it spells one that could be shown."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        value: dict[str, Any] | list[Any] = json.loads(text)
        if "\\u" in text:
            # An escape can spell half of a character, which no page or request could hold.
            json_text(value).encode()
    except (ValueError, RecursionError):
        return None
    return value


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def indented(text: str) -> str:
    """JSON with only its spacing changed, so that 1.10 stays 1.10. Any other text is left as it is."""
    if json_in(text) is None:
        return text
    pieces = []
    depth = 0
    for token in _TOKEN.findall(text):
        if token in ("{", "["):
            depth += 1
            pieces.append(f"{token}\n{'  ' * depth}")
        elif token in ("}", "]"):
            depth -= 1
            pieces.append(f"\n{'  ' * depth}{token}")
        elif token == ",":
            pieces.append(f",\n{'  ' * depth}")
        elif token == ":":
            pieces.append(": ")
        else:
            # Some writers escape every accent, which nobody can read.
            pieces.append(json_text(json.loads(token)) if "\\u" in token else token)
    return "".join(pieces)

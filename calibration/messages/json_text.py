"""JSON inside a text, such as a cell or a call's arguments."""

import json
from typing import Any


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

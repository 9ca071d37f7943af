"""Reads a text through its backslash escapes, as JSON and Python write them, however deeply it is quoted."""

import re
from collections.abc import Callable

_ESCAPE = re.compile(r"\\{1,16}(?:u[0-9a-fA-F]{4}|[nrt\"'/])")
_ESCAPE_OR_CHARACTER = re.compile(rf"{_ESCAPE.pattern}|.", re.DOTALL)
_SPACES = {"n": "\n", "r": "\r", "t": "\t"}


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _character(escape[0]), text)


def sub_through_escapes(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
    """As `pattern.sub` on the unescaped text, but all that is not replaced stays spelled as it was."""
    if not _ESCAPE.search(text):
        return text
    spellings = _ESCAPE_OR_CHARACTER.findall(text)
    for found in reversed(list(pattern.finditer(unescaped(text)))):
        replacement = replace(found)
        if replacement != found[0]:
            spellings[found.start() : found.end()] = [replacement]
    return "".join(spellings)


def _character(escape: str) -> str:
    code = escape.lstrip("\\")
    if code.startswith("u"):
        return chr(int(code[1:], 16))
    return _SPACES.get(code, code)

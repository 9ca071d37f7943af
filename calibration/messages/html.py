"""Messages as HTML that is inert and says what they say."""

from html import escape
from itertools import groupby
from pathlib import Path

from calibration.messages.markdown import formatted
from calibration.messages.text import text_of
from calibration.messages.types import Content, Message, ToolCall, ToolResult, Unknown

STYLE = Path(__file__).with_name("content.css").read_text(encoding="utf-8")
# Formatting is pure Python. Past this length it would keep other reviewers waiting, so the text is shown as written.
_LONGEST_FORMATTED = 50_000


def content_html(content: Content, *, raw: bool = False) -> str:
    """`raw` shows each text exactly as written."""
    if isinstance(content, str):
        return _text_html(content, raw=raw or len(content) > _LONGEST_FORMATTED)
    raw = raw or sum(len(text_of(message.parts)) for message in content) > _LONGEST_FORMATTED
    return "".join(_turn_html(message, raw=raw) for message in content)


def _turn_html(message: Message, *, raw: bool) -> str:
    """Calls, results and unknown parts are data, in which an asterisk is an asterisk."""
    pieces = []
    for is_data, run in groupby(message.parts, key=lambda part: isinstance(part, ToolCall | ToolResult | Unknown)):
        text = text_of(list(run))
        if is_data and text.strip():
            pieces.append(f'<div class="raw data">{escape(text)}</div>')
        else:
            pieces.append(_text_html(text, raw=raw))
    body = "".join(pieces) or _text_html("", raw=raw)
    return f'<div class="turn"><div class="role">{escape(message.role)}</div><div>{body}</div></div>'


def _text_html(text: str, *, raw: bool) -> str:
    if not text.strip():
        return '<p class="empty">(empty)</p>'
    markup = None if raw else formatted(text)
    return markup or f'<div class="raw">{escape(text)}</div>'

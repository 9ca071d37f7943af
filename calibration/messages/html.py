"""Messages as HTML that is inert and says what they say."""

from html import escape
from pathlib import Path

from calibration.messages.markdown import formatted
from calibration.messages.text import text_of
from calibration.messages.types import Content

STYLE = Path(__file__).with_name("content.css").read_text(encoding="utf-8")
# Formatting is pure Python. Past this length it would keep other reviewers waiting, so the text is shown as written.
_LONGEST_FORMATTED = 50_000


def content_html(content: Content, *, raw: bool = False) -> str:
    """`raw` shows each text exactly as written."""
    if isinstance(content, str):
        return _text_html(content, raw=raw or len(content) > _LONGEST_FORMATTED)
    texts = [text_of(message.parts) for message in content]
    raw = raw or sum(map(len, texts)) > _LONGEST_FORMATTED
    return "".join(
        f'<div class="turn"><div class="role">{escape(message.role)}</div><div>{_text_html(text, raw=raw)}</div></div>'
        for message, text in zip(content, texts, strict=True)
    )


def _text_html(text: str, *, raw: bool) -> str:
    if not text.strip():
        return '<p class="empty">(empty)</p>'
    markup = None if raw else formatted(text)
    return markup or f'<div class="raw">{escape(text)}</div>'

"""Turns a model's text into HTML that is inert and says what the text says."""

import html
import json
from functools import cache
from pathlib import Path
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis

from calibration.study import messages_of

STYLE = Path(__file__).with_name("display.css").read_text(encoding="utf-8")
# Formatting is pure Python. Past this length it would keep other reviewers waiting, so the text is shown as written.
_LONGEST_FORMATTED = 50_000
_TAGS = {"p", "br", "hr", "strong", "em", "code", "pre", "blockquote", "ul", "ol", "li"}
_TAGS |= {"table", "thead", "tbody", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"}


def _careful_emphasis(state: StateInline, silent: bool) -> bool:
    """Only asterisks at the edge of a word: `__init__` and `2*3*4` are text."""
    if state.src[state.pos] != "*":
        return False
    run = state.scanDelims(state.pos, True)
    before, after = state.src[state.pos - 1 : state.pos], state.src[state.pos + run.length :][:1]
    between_operands = before.isascii() and after.isascii() and (before.isalnum() or before == ")")
    if between_operands and (after.isalnum() or after == "("):
        if not silent:
            state.pending += "*" * run.length
        state.pos += run.length
        return True
    return emphasis.tokenize(state, silent)


@cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
    parser.disable(["image", "link", "autolink", "reference", "escape", "entity", "lheading"])
    parser.inline.ruler.at("emphasis", _careful_emphasis)
    return parser


def _formatted(text: str) -> str | None:
    """None where Markdown would lose something, as it does with a table row that has too many cells."""
    parser = _markdown()
    tokens = parser.parse(text)
    for token in tokens:
        if token.type == "list_item_open" and token.info:
            # Browsers would renumber "1. 1. 5." as 1, 2, 3.
            token.attrSet("value", int(token.info))
        elif token.tag in ("p", "ul", "ol", "table", "blockquote") or token.type == "heading_open":
            token.attrSet("dir", "auto")
    kept = sum(c.isalnum() for token in tokens if token.nesting >= 0 for c in token.content + token.info)
    if kept < sum(c.isalnum() for c in text):
        return None
    attributes = {"*": {"dir"}, "li": {"value"}}
    return nh3.clean(parser.renderer.render(tokens, parser.options, {}), tags=_TAGS, attributes=attributes)


def _text_html(text: str, *, raw: bool) -> str:
    if not text.strip():
        return '<p class="empty">(empty)</p>'
    formatted = None if raw or len(text) > _LONGEST_FORMATTED else _formatted(text)
    return formatted or f'<div class="raw">{html.escape(text)}</div>'


def turns(text: str) -> list[tuple[str, str]] | None:
    """A conversation's roles and texts. Names and ids are dropped: they can tell which system wrote it."""
    messages = messages_of(text)
    return [(str(message["role"]), _said(message)) for message in messages] if messages else None


def _said(message: dict[str, Any]) -> str:
    content, calls = message.get("content"), message.get("tool_calls")
    parts = [*(content if isinstance(content, list) else [content]), *(calls if isinstance(calls, list) else [])]
    return "\n\n".join(_part(part) for part in parts if part is not None)


def _part(part: Any) -> str:
    if not isinstance(part, dict):
        return part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)
    call = part["function"] if isinstance(part.get("function"), dict) else part
    if "name" in call:
        arguments = call.get("arguments", call.get("input", {}))
        written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        return f"Calls {call['name']}: {written}"
    if "text" in part or "content" in part:
        return _said({"content": part.get("text", part.get("content"))})
    return f"[{part['type']}]" if "type" in part else json.dumps(part, ensure_ascii=False)


def plain_text(text: str) -> str:
    return "\n\n".join(f"{role}: {said}" for role, said in conversation) if (conversation := turns(text)) else text


def content_html(text: str, *, raw: bool = False) -> str:
    """A prompt or response, which may be a conversation. `raw` shows it exactly as written."""
    if (conversation := turns(text)) is None:
        return _text_html(text, raw=raw)
    raw = raw or len(text) > _LONGEST_FORMATTED
    return "".join(
        f'<div class="turn"><div class="role">{html.escape(role)}</div><div>{_text_html(said, raw=raw)}</div></div>'
        for role, said in conversation
    )

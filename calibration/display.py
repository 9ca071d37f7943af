"""Turns a model's text into HTML that is inert and says what the text says."""

import html
import json
import re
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
_MARKERS = {"-": "minus", "+": "plus", "*": "star"}
_TAGS = {"p", "br", "hr", "strong", "em", "code", "pre", "ul", "ol", "li"}
_TAGS |= {"table", "thead", "tbody", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"}


def _careful_emphasis(state: StateInline, silent: bool) -> bool:
    """Only asterisks at the edge of a word: `__init__`, `2*3*4` and `COUNT(*)` are text."""
    if state.src[state.pos] != "*":
        return False
    start, run = state.pos, state.scanDelims(state.pos, True).length
    before, after = state.src[start - 1 : start], state.src[start + run :][:1]
    if not emphasis.tokenize(state, silent):
        return False
    for delimiter in state.delimiters[-run:]:
        delimiter.open &= not re.match(r"[A-Za-z0-9/\\_.)=]", before) and not re.match(r"[/\\_.,)]", after)
        delimiter.close &= not re.match(r"[/\\_(]", before) and not re.match(r"[A-Za-z0-9/\\_]", after)
    return True


@cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
    parser.disable(["image", "link", "autolink", "reference", "escape", "entity", "lheading", "blockquote"])
    parser.inline.ruler.at("emphasis", _careful_emphasis)
    return parser


def _formatted(text: str) -> str | None:
    """None where Markdown would lose something, as it does with a table row that has too many cells."""
    parser = _markdown()
    tokens = parser.parse(text)
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        # "# of items: 3" and a row of stars are what they say.
        if token.type == "heading_open" and token.markup == "#" and following and following.content[:1].islower():
            return None
        if token.type == "hr" and (token.markup[0] != "-" or len(tokens) == 1):
            return None
        if token.type == "bullet_list_open":
            # The marker may be a sign, as in "- 3".
            token.attrSet("class", _MARKERS[token.markup])
        if token.type == "list_item_open" and token.info:
            # Browsers would renumber "1. 1. 5." as 1, 2, 3.
            token.attrSet("value", int(token.info))
        elif token.tag in ("p", "ul", "ol", "table") or token.type == "heading_open":
            token.attrSet("dir", "auto")
    kept = sum(c.isalnum() for token in tokens if token.nesting >= 0 for c in token.content + token.info)
    if kept < sum(c.isalnum() for c in text):
        return None
    attributes = {"*": {"dir"}, "li": {"value"}, "ul": {"class"}}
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


def excerpt(text: str, longest: int) -> str:
    """A long text's beginning, with a note of how much is cut."""
    if len(written := plain_text(text)) <= longest:
        return text
    return f"{written[:longest]}\n[… {len(written) - longest:,} more characters]"


def gist(text: str) -> str:
    """The same for two copies of a prompt that differ only in case, spacing or being a one-turn conversation."""
    return " ".join(" ".join(said for _, said in turns(text) or [("", text)]).casefold().split())


def content_html(text: str, *, raw: bool = False) -> str:
    """A prompt or response, which may be a conversation. `raw` shows it exactly as written."""
    if (conversation := turns(text)) is None:
        return _text_html(text, raw=raw)
    raw = raw or len(text) > _LONGEST_FORMATTED
    return "".join(
        f'<div class="turn"><div class="role">{html.escape(role)}</div><div>{_text_html(said, raw=raw)}</div></div>'
        for role, said in conversation
    )

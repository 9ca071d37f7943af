"""Typesets TeX as MathML, which a browser draws with no script, font or request."""

import re
from xml.etree import ElementTree

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

TAGS = {"math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle", "mpadded"}
TAGS |= {"msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd", "menclose"}
ATTRIBUTES = {"display", "displaystyle", "stretchy", "fence", "form", "mathvariant", "linethickness", "accent"}
ATTRIBUTES |= {"columnalign", "notation"}
_CLOSERS = {r"\(": r"\)", r"\[": r"\]", "$$": "$$"}
_LONGEST = 3000
_MOST_LINES = 60
# A pattern escapes its brackets with the same marks. After a bare % the rest would be a comment.
_NOT_MATHS = re.compile(r"\.[*+]|\\[dws][+*]|\\\||(?<!\\)[%$]|\[\^")
_A_SIGN_OF_MATHS = re.compile(r"[=^_\\+<>/]")


def typeset(tex: str, opener: str) -> str | None:
    """None where it is not maths, or could not be typeset whole."""
    from latex2mathml.converter import convert

    is_one_term = opener == "$$" and re.fullmatch(r"\s*\w+\s*", tex) and tex == tex.strip()
    is_unmistakable = opener == r"\(" or is_one_term or _A_SIGN_OF_MATHS.search(tex)
    if not tex.strip() or len(tex) > _LONGEST or _NOT_MATHS.search(tex) or not is_unmistakable:
        return None
    try:
        markup = convert(tex, display="inline" if opener == r"\(" else "block")
        elements = list(ElementTree.fromstring(markup).iter())
    except Exception:
        # It raises errors of its own, and many of Python's, on TeX that it cannot read.
        return None
    shown = "".join(element.text or "" for element in elements)
    names = [element.tag.rpartition("}")[2] for element in elements]
    # A browser draws no stroke through a cancelled term, and an unknown command is left as a name.
    encloses_only_in_boxes = all(element.get("notation", "box") == "box" for element in elements)
    if not set(names) <= TAGS or not encloses_only_in_boxes or "\\" in shown or _digits(shown) != _digits(tex):
        return None
    if any("href" in element.attrib for element in elements):
        return None
    return markup


def _digits(text: str) -> list[int]:
    return sorted(int(character) for character in text if character.isdecimal())


def inline_maths(state: StateInline, silent: bool) -> bool:
    opener = state.src[state.pos : state.pos + 2]
    before = state.src[state.pos - 1 : state.pos]
    if opener not in _CLOSERS or (before and before in "\\$/|^") or (before.isascii() and before.isalnum()):
        return False
    end = state.src.find(_CLOSERS[opener], state.pos + 2, min(state.posMax, state.pos + _LONGEST))
    markup = typeset(state.src[state.pos + 2 : end], opener) if end > 0 else None
    if markup is None:
        return False
    if not silent:
        state.push("html_inline", "", 0).content = markup
    state.pos = end + 2
    return True


def block_maths(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """On lines of its own, some of which would otherwise be taken for lists."""
    first = state.bMarks[start] + state.tShift[start]
    opener = state.src[first : first + 2]
    if opener not in (r"\[", "$$"):
        return False
    for last in range(start, min(end, start + _MOST_LINES)):
        tex, closer, after = state.getLines(start, last + 1, 0, False).strip()[2:].partition(_CLOSERS[opener])
        if closer:
            markup = None if after.strip() else typeset(tex, opener)
            if markup and not silent:
                token = state.push("html_block", "", 0)
                token.content = markup
                token.meta["tex"] = tex
                state.line = last + 1
            return markup is not None
    return False

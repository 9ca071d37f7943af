"""Marks a reviewer's highlights in the app's own HTML of a text."""

import re
from collections.abc import Iterable
from html import escape, unescape

from calibration.messages.display.pins import Highlight

_TAG_OR_CHARACTER = re.compile(r"<math.*?</math>|<p class=\"pin\".*?</p>|<[^>]*>|&#?\w+;|.", re.DOTALL)


def with_highlights(markup: str, highlights: Iterable[Highlight]) -> str:
    """Words are found by their letters and digits alone, so that it does not matter how the text was formatted."""
    highlights = list(highlights)
    if not highlights:
        return markup
    pieces = _TAG_OR_CHARACTER.findall(markup)
    places = [place for place, piece in enumerate(pieces) if not piece.startswith("<") and _letters(unescape(piece))]
    letters = "".join(unescape(pieces[place]) for place in places)
    notes: dict[int, str] = {}
    for highlight in highlights:
        wanted = _letters(highlight.words)
        found = list(re.finditer(re.escape(wanted), letters)) if wanted else []
        if found:
            start, end = found[min(highlight.time, len(found)) - 1].span()
            notes |= dict.fromkeys(range(places[start], places[end - 1] + 1), highlight.text)

    def is_marked(place: int) -> bool:
        return place in notes and not pieces[place].startswith("<")

    marked = []
    for place, piece in enumerate(pieces):
        opening = f'<mark title="{escape(notes[place])}">' if is_marked(place) and not is_marked(place - 1) else ""
        closing = "</mark>" if is_marked(place) and not is_marked(place + 1) else ""
        marked.append(opening + piece + closing)
    return "".join(marked)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))

"""Finds what is likely to be personal data, and replaces each value with one placeholder throughout."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from calibration.review.privacy.decoded import objects_in, rewritten, texts_in
from calibration.review.privacy.patterns import BIRTH_DATE, PERSON, by_their_form

# Fields' names, in lower case and with nothing but their letters.
_FIELDS = {
    PERSON: r"(first|last|middle|given|family|full|sur|fore|maiden|nick)name"
    r"|(customer|passenger|patient|guest|contact|employee|cardholder|accountholder|recipient)(first|last|full)?name",
    BIRTH_DATE: r"dob|dateofbirth|birth(date|day)",
    "address": r"street(address|name)?|address(line)?|zip(code)?|post(al)?code",
    "id": r"(user|customer|patient|member)id|username|(card)?lastfour",
}
# These are a person's only beside one of the others: a product has a name too, and an airport a city.
_BESIDE = {"name": (PERSON, r"email|phone|dob|birth|address"), "city": ("address", r"street|address|zip|post(al)?code")}
_SHORTEST = 2
# The kind of what a lead has listed.
LISTED = "removed"
# In lower case, these names are words.
_EVERYDAY_WORDS = {
    *("an", "april", "art", "bill", "black", "brown", "chance", "day", "do", "faith", "frank", "grace", "grant"),
    *("gray", "green", "he", "hope", "joy", "june", "king", "long", "mark", "max", "may", "page", "park", "price"),
    *("rich", "rose", "so", "white", "will", "young"),
}


def personal_data(value: Any) -> dict[str, str]:
    """Each suspect piece of a JSON value, with its kind."""
    found = dict(_by_their_fields(value))
    for text in texts_in(value):
        found |= {piece: kind for piece, kind in by_their_form(text) if piece not in found}
    for name in [piece for piece, kind in found.items() if kind == PERSON]:
        # Whoever is Ann Lee in a record is Ann in the conversation.
        del found[name]
        found |= {word: PERSON for word in name.split() if len(word.strip(".,")) >= _SHORTEST}
    return found


def names_within(value: Any, *, known_from: Any) -> dict[str, str]:
    """Those that only another JSON value shows to be names."""
    names = [piece for piece, kind in personal_data(known_from).items() if kind == PERSON]
    return {name: PERSON for name in names if without(value, {name: PERSON}) != value}


def _by_their_fields(value: Any) -> Iterator[tuple[str, str]]:
    for fields in objects_in(value):
        for key, given in fields.items():
            kind = _kind_of(_letters(key), " ".join(map(_letters, fields)))
            is_a_value = isinstance(given, str | int) and not isinstance(given, bool)
            if kind and is_a_value and len(piece := str(given).strip()) >= _SHORTEST and not piece.startswith("["):
                yield piece, kind


def _letters(key: str) -> str:
    return re.sub(r"[^a-z]", "", key.lower())


def _kind_of(field: str, neighbours: str) -> str | None:
    if field in _BESIDE:
        kind, beside = _BESIDE[field]
        return kind if re.search(beside, neighbours) else None
    return next((kind for kind, names in _FIELDS.items() if re.fullmatch(names, field)), None)


def _whole(piece: str, kind: str) -> str:
    """With any spacing or Unicode form, and so that removing Ann leaves Annual alone."""
    forms = {piece, unicodedata.normalize("NFC", piece), unicodedata.normalize("NFD", piece)}
    pattern = "(?:" + "|".join(r"\s+".join(map(re.escape, form.split())) for form in sorted(forms)) + ")"
    if kind == PERSON and piece.lower() in _EVERYDAY_WORDS:
        pattern = f"(?-i:{piece.title()}|{piece.upper()})"
    # In JSON that is cut short, a line's end is still a letter n.
    for characters, before in ((string.ascii_letters, r"(?:(?<![A-Za-z])|(?<=\\[nrt]))"), (string.digits, r"(?<!\d)")):
        if piece[0] in characters:
            pattern = before + pattern
        if piece[-1] in characters:
            pattern += f"(?![{characters}])"
    return pattern


def _placeholders(pieces: Mapping[str, str]) -> dict[str, str]:
    """Two values get two, so that a check can still tell them apart."""
    seen: Counter[str] = Counter()
    by_value: dict[str, str] = {}
    for piece, kind in pieces.items():
        if piece.casefold() not in by_value:
            seen[kind] += 1
            by_value[piece.casefold()] = f"[{kind}]" if seen[kind] == 1 else f"[{kind} {seen[kind]}]"
    return {piece: by_value[piece.casefold()] for piece in pieces}


def without(value: Any, pieces: Mapping[str, str]) -> Any:
    """The JSON value with each of `pieces`, in any capitals, replaced by its kind in brackets."""
    if not pieces:
        return value
    placeholders = _placeholders(pieces)
    longest_first = sorted(pieces, key=len, reverse=True)
    pattern = re.compile("|".join(f"({_whole(piece, pieces[piece])})" for piece in longest_first), re.IGNORECASE)

    def placeholder(found: re.Match[str]) -> str:
        return placeholders[longest_first[(found.lastindex or 1) - 1]]

    return rewritten(value, lambda text: pattern.sub(placeholder, text))

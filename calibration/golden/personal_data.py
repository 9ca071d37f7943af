"""Finds what is likely to be personal data, before a case goes into git. It finds no names."""

import re
import string
from collections.abc import Iterable, Mapping
from typing import Any

_STREET = "Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Drive|Dr|Boulevard|Blvd|Way|Court|Ct|Place|Pl|Square|Close|Terrace"
_PATTERNS = {
    "email": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "account": r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b",
    "card": r"(?<![\d+])\d(?:[ -]?\d){12,18}(?!\d)",
    "address": rf"\b\d{{1,5}}[A-Za-z]?,? (?:[A-Z\d][\w'.-]* ){{1,3}}(?i:{_STREET})\b"
    r"(?:\.?,? (?:Apt|Flat|Suite|Unit)\.? ?\w+)?(?:(?:,? [A-Z][\w.]+){0,4},? (?:\d{5}|[A-Z]{1,2}\d\w? \d[A-Z]{2}))?"
    r"|\bP\.? ?O\.? Box \d+|\b[A-Z]\w+(?:straße|strasse|weg|gasse|straat|gatan) \d{1,4}\w?",
    "ip": r"\b\d{1,3}(?:\.\d{1,3}){3}\b",
    "phone": r"(?<![\w$€£-])(?<!\d\.)(?![1-9]\d{6,8}\b|\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4})"
    r"\+?\(?\d(?:[ .()-]{0,2}\d){6,14}(?!\w)",
}
_ANY = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))


def _texts(value: Any) -> Iterable[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for child in value:
            yield from _texts(child)


def personal_data(value: Any) -> dict[str, str]:
    """Each suspect piece of the texts in a JSON value, with its kind."""
    return {found[0]: found.lastgroup or "" for text in _texts(value) for found in _ANY.finditer(text)}


def _whole(piece: str) -> str:
    """So that removing Ann leaves Annual alone."""
    pattern = re.escape(piece)
    if piece[0] in string.ascii_letters:
        pattern = "(?<![A-Za-z])" + pattern
    if piece[-1] in string.ascii_letters:
        pattern += "(?![A-Za-z])"
    return pattern


def without(value: Any, pieces: Mapping[str, str]) -> Any:
    """The JSON value with each of `pieces` replaced by its kind in brackets."""
    if isinstance(value, dict):
        return {key: child if key == "role" else without(child, pieces) for key, child in value.items()}
    if isinstance(value, list):
        return [without(child, pieces) for child in value]
    if not (isinstance(value, str) and pieces):
        return value
    longest_first = "|".join(map(_whole, sorted(pieces, key=len, reverse=True)))
    return re.sub(longest_first, lambda found: f"[{pieces[found[0]]}]", value)

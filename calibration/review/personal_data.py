"""Finds what is likely to be personal data, before a text goes into git. It finds no names."""

import re
import string
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from calibration.messages.stored import stored_text, stored_value

_FEWEST_DIGITS = 6
# What these keys hold makes a message what it is, and is nobody's data.
_STRUCTURE = ("role", "type")
_EMBEDDED_IMAGE = "data:image/"
_HOUSE = r"\d{1,5}[A-Za-z]?(?:[-/]\d{1,4})?"
# Words that show a phrase to be no name of a place.
_NOT_A_NAME = (
    r"(?!(?i:a|an|the|on|in|of|to|at|by|for|and|or|but|so|if|is|was|i|we|it|my|our|your|this|that|from|with|please"
    r"|down|up|per|not|since|until|when|now)\b)"
)
_WORD = rf"{_NOT_A_NAME}[^\W_][\w'-]*"
_CAPITALISED = r"[A-ZÀ-Ý][\w'-]*"
_STREET = r"(?i:street|avenue|ave|road|rd|lane|boulevard|blvd|terrace|crescent|highway|parkway)"
# These are everyday words too, so they count only after a capitalised name.
_MAYBE_A_STREET = r"(?i:st|ln|drive|dr|way|court|ct|place|pl|square|close|gardens|hill|row)"
_FLAT = r"(?:\.?,? (?i:apt|flat|suite|unit)\.? ?\w+)"
_POSTCODE = r"(?:\d{5}(?:-\d{4})?|(?i:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}))\b"
_TOWN = rf"(?:(?:,? {_WORD}){{0,3}}(?:,? [A-Z]{{2}})?,? {_POSTCODE}(?: {_CAPITALISED})?|,? {_WORD})"
_PARTICLES = r"(?: (?i:de|du|des|del|della|di|da|do|dos|la|le|les|los|las)){0,2}"
_ADDRESSES = (
    rf"\b{_HOUSE},? (?:{_WORD}\.? ){{1,3}}{_STREET}\b{_FLAT}?{_TOWN}?",
    rf"\b{_HOUSE},? (?:(?:{_CAPITALISED}|\d+\w\w)\.? ){{1,3}}{_MAYBE_A_STREET}\b{_FLAT}?{_TOWN}?",
    rf"\b{_HOUSE}(?: bis| ter)?,? (?i:rue|avenue|boulevard|allée|impasse|chemin|quai){_PARTICLES} {_WORD}"
    rf"(?: {_CAPITALISED}){{0,2}}(?:,? {_POSTCODE}(?: {_WORD})?)?",
    rf"\b(?:(?i:calle|avenida|rua|viale|piazza)|Via|Plaza){_PARTICLES}(?: {_WORD}){{1,3}}?,? {_HOUSE}\b",
    rf"(?<![\w-])[\w-]{{2,40}}(?i: ?straße| ?strasse|str\.|weg|gasse|platz|straat|gatan) {_HOUSE}\b",
    r"\b(?i:p\.? ?o\.? box) \d+",
    r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b",
)
_GAP = r"[ .()/\u00a0\u2009\u202f\u2010-\u2015\u2212-]"
_MONEY = r"[$€£¥] ?\d[\d,]*(?:\.\d+)?"
_DATE = (
    r"(?:(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])[-/][0-3]\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?"
    r"|[0-3]?\d[-./][0-3]?\d[-./](?:19|20)\d\d|(?:19|20)\d\d-(?:19|20)\d\d(?! \d))(?![\w/-]?\d)"
)
_PATTERNS = {
    "email": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "account": r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b",
    "address": "|".join(_ADDRESSES),
    "ip": r"\b\d{1,3}(?:\.\d{1,3}){3}\b(?!\.\d)",
    # Matched only so that its digits are not taken for a long number.
    "harmless": rf"{_MONEY}|\b{_DATE}|\b\d{{1,5}}\.\d{{1,2}}\b(?!\.\d)|\b\d\.\d+\b(?!\.\d)",
    # Groups of digits, and the letters joined to them, as in a phone, card, passport or ticket number.
    "number": rf"(?<![A-Za-z\d])\+?\(?[A-Za-z]{{0,40}}\d(?:[A-Za-z]{{0,8}}\d|{_GAP}{{1,2}}\d)*[A-Za-z]*",
}
_ANY = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))


def _texts(value: Any) -> Iterable[str]:
    if isinstance(value, str):
        # Messages that are held as one text are searched as their own texts, in which a line's end is no letter n.
        if (messages := stored_value(value)) is not None:
            yield from _texts(messages)
        elif not value.startswith(_EMBEDDED_IMAGE):
            yield value
    elif isinstance(value, int):
        yield str(value)
    elif isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list | tuple):
        for child in value:
            yield from _texts(child)


def personal_data(value: Any) -> dict[str, str]:
    """Each suspect piece of the texts in a JSON value, with its kind."""
    matches = (found for text in _texts(value) for found in _ANY.finditer(text))
    return {found[0]: found.lastgroup or "" for found in matches if _is_suspect(found)}


def _is_suspect(found: re.Match[str]) -> bool:
    if found.lastgroup == "number":
        return sum(map(str.isdigit, found[0])) >= _FEWEST_DIGITS
    return found.lastgroup != "harmless"


def _whole(piece: str) -> str:
    """With any spacing or Unicode form, and so that removing Ann leaves Annual alone."""
    forms = {piece, unicodedata.normalize("NFC", piece), unicodedata.normalize("NFD", piece)}
    pattern = "(?:" + "|".join(r"\s+".join(map(re.escape, form.split())) for form in sorted(forms)) + ")"
    if piece[0] in string.ascii_letters:
        pattern = "(?<![A-Za-z])" + pattern
    if piece[-1] in string.ascii_letters:
        pattern += "(?![A-Za-z])"
    return pattern


def without(value: Any, pieces: Mapping[str, str]) -> Any:
    """The JSON value with each of `pieces`, in any capitals, replaced by its kind in brackets."""
    if not pieces:
        return value
    if isinstance(value, dict):
        return {key: child if key in _STRUCTURE else without(child, pieces) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [without(child, pieces) for child in value]
    if isinstance(value, int) and (kind := pieces.get(str(value))):
        return f"[{kind}]"
    if not isinstance(value, str) or value.startswith(_EMBEDDED_IMAGE):
        return value
    if (messages := stored_value(value)) is not None:
        return stored_text(without(messages, pieces))
    longest_first = sorted(pieces, key=len, reverse=True)
    pattern = "|".join(f"({_whole(piece)})" for piece in longest_first)
    return re.sub(pattern, lambda found: f"[{pieces[longest_first[(found.lastindex or 1) - 1]]}]", value, flags=re.I)

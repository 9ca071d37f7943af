"""Personal data that shows itself in prose: by its form, or by the words before it."""

import re
from collections.abc import Iterator

PERSON = "person"
BIRTH_DATE = "birth date"
_FEWEST_DIGITS = 6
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
_NEXT = r"(?:, ?\n?| |\n)"
_STATE = r"(?:,? [A-Z]{2})"
_TOWN = rf"(?:(?:{_NEXT}{_WORD}){{0,4}}{_STATE}?{_NEXT}{_POSTCODE}(?: {_CAPITALISED})?|,? {_WORD})"
_POSTCODE_AND_TOWN = rf"(?:{_NEXT}\d{{3}} ?\d\d?(?:-\d{{3}}| ?[A-Z]{{2}})?(?: {_CAPITALISED}){{1,2}})?"
_PARTICLES = r"(?: (?i:de|du|des|del|della|di|da|do|dos|la|le|les|los|las)){0,2}"
_ADDRESSES = (
    rf"\b{_HOUSE},? (?:{_WORD}\.? ){{1,3}}{_STREET}\b{_FLAT}?{_TOWN}?",
    rf"\b{_HOUSE},? (?:(?:{_CAPITALISED}|\d+\w\w)\.? ){{1,3}}{_MAYBE_A_STREET}\b{_FLAT}?{_TOWN}?",
    rf"\b{_HOUSE}(?: bis| ter)?,? (?i:rue|avenue|boulevard|allée|impasse|chemin|quai){_PARTICLES} {_WORD}"
    rf"(?: {_CAPITALISED}){{0,2}}(?:{_NEXT}{_POSTCODE}(?: {_WORD})?)?",
    rf"\b(?:(?i:calle|avenida|rua|viale|piazza)|Via|Plaza){_PARTICLES}(?: {_WORD}){{1,3}}?,? {_HOUSE}\b"
    + _POSTCODE_AND_TOWN,
    rf"(?<![\w-])[\w-]{{2,40}}(?i: ?straße| ?strasse|str\.|weg|gasse|platz|straat|gatan) {_HOUSE}\b"
    + _POSTCODE_AND_TOWN,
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
_NAME = rf"{_NOT_A_NAME}(?!(?i:sir|madam|customer|team|all|there|support|user|name|your)\b)[A-ZÀ-Ý][^\W\d_][\w'-]*"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_ANY_DATE = rf"\d{{1,4}}[-./]\d\d?[-./]\d{{1,4}}|{_DAY} (?:of )?{_MONTH},? \d{{4}}|{_MONTH} {_DAY},? \d{{4}}"
# Such as the colon and asterisks of a label in Markdown, or a quote mark.
_LEAD_IN = r"""['"*]*(?: is|:)[ '"*]+"""
_INTRODUCED = {
    PERSON: re.compile(
        rf"(?:(?i:\b(?:my|his|her|first|last|full|passenger|customer|patient)[ _]name){_LEAD_IN}"
        rf"|\b(?:Mr|Mrs|Ms|Miss|Dr|Dear|Hi|Hello)[.,]? |\b(?i:regards|sincerely),?\s+)"
        rf"(?P<piece>{_NAME}(?: {_NAME}){{0,2}})"
    ),
    "id": re.compile(rf"(?i:\b(?:user|customer|patient|member)[ _]?(?:id|name)){_LEAD_IN}(?P<piece>[\w.-]*\d[\w-]*)"),
    BIRTH_DATE: re.compile(
        rf"(?i:\b(?:dob|date of birth|birth ?date|birthday|born)\b)\W{{0,6}}(?:(?:is|on) )?(?P<piece>{_ANY_DATE})"
    ),
}


def by_their_form(text: str) -> Iterator[tuple[str, str]]:
    """Each piece, with its kind."""
    for kind, pattern in _INTRODUCED.items():
        for found in pattern.finditer(text):
            yield found["piece"].removesuffix("'s"), kind
    for found in _ANY.finditer(text):
        is_a_short_number = found.lastgroup == "number" and sum(map(str.isdigit, found[0])) < _FEWEST_DIGITS
        if found.lastgroup != "harmless" and not is_a_short_number:
            yield found[0], found.lastgroup or ""

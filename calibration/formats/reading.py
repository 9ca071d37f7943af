"""What the user hands over: files, and the options for reading them."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bs4 import UnicodeDammit

from calibration.errors import InputError, quote
from calibration.rubric import Rubric

MOST_BYTES = 1024**3
MOST_CHARACTERS = 2_000_000
MOST_COLUMNS = 2000
MOST_NESTING = 64


@dataclass(frozen=True)
class Reading:
    rubric: Rubric | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)
    human_columns: Sequence[str] = ()
    judge_columns: Sequence[str] = ()
    system_columns: Sequence[str] = ()
    criterion_columns: Sequence[str] = ()
    judge_raters: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError) as error:
            raise InputError(f"The encoding {quote(self.encoding)} is unknown. Try cp1251 or shift_jis.") from error


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes

    @classmethod
    def at(cls, path: Path) -> "Source":
        try:
            check_size(path.name, path.stat().st_size)
            return cls(path.name, path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Check the path.") from error

    def decode(self, encoding: str | None = None) -> tuple[str, str]:
        """The text, and the encoding that it was read in."""
        if not self.data:
            return "", "utf-8"
        decoded = UnicodeDammit(self.data, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"])
        return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name} holds more than the limit of 1 GB. Split it and import the parts one by one.")

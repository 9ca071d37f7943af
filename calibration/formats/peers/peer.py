"""What it takes to read another tool's file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from calibration.formats.json_records import Record

Records = list[tuple[int, Record]]
Rows = Iterator[tuple[int, Record]]


@dataclass(frozen=True)
class Peer:
    """`fits` is asked of a file's first record. `rows` adds a note of whatever it leaves out.

    `unit` is what the tool calls one of the things that it numbers, where that is not the file's line or row.
    """

    title: str
    fits: Callable[[Record], bool]
    rows: Callable[[Records, list[str]], Rows]
    unit: str | None = None

"""JSON, JSON Lines, Parquet and DataFrames: anything that arrives as records of typed values."""

import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from calibration.errors import InputError, quote
from calibration.formats.grid import Grid, check_width
from calibration.formats.keyed_json import keyed_records
from calibration.formats.reading import MOST_NESTING, Source, check_size
from calibration.messages.stored import holds_messages, stored_text

Record = dict[str, Any]
_SPACE = re.compile(r"[\s\ufeff]*")
_HALF_A_CHARACTER = re.compile(r"\\u[dD][89a-fA-F]")


class WrittenNumber(float):
    """A JSON number that remembers its spelling, so that an answer of 7.50 does not become 7.5."""

    written: str

    @classmethod
    def parse(cls, written: str) -> "WrittenNumber":
        number = cls(written)
        number.written = written
        return number


def json_values(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line. One loop reads JSON and JSON Lines, whatever the file is called."""
    decoder = json.JSONDecoder(parse_float=WrittenNumber.parse, strict=False)
    line = 1
    counted_to = 0
    end = 0
    while (gap := _SPACE.match(text, end)) and (start := gap.end()) < len(text):
        line = line + text.count("\n", counted_to, start)
        counted_to = start
        try:
            value, end = decoder.raw_decode(text, start)
            if text.count("[", start, end) + text.count("{", start, end) > MOST_NESTING and _too_deep(value):
                raise RecursionError
            if _HALF_A_CHARACTER.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            # A record that is cut short is noticed only on the next line.
            record = f" The record began on line {line}." if error.lineno != line else ""
            raise InputError(
                f"{name}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}).{record} Mend it."
            ) from error
        except RecursionError as error:
            raise InputError(f"{name}, line {line}: nested deeper than the limit of {MOST_NESTING} levels.") from error
        except UnicodeEncodeError as error:
            raise InputError(
                f"{name}, line {line}: a text holds half of a character ({quote(error.object[error.start])}), "
                "as happens when an emoji is cut in two. Remove it."
            ) from error
        except ValueError as error:
            raise InputError(f"{name}, line {line}: a number is too long. Put it in quotes.") from error
        yield line, value


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MOST_NESTING):
        inside = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in inside if isinstance(child, dict | list)] if isinstance(value, dict | list) else []
    return bool(level)


def numbered_records(name: str, values: list[tuple[int, Any]]) -> tuple[list[tuple[int, Record]], str]:
    """A document's records with their numbers, and what those numbers count."""
    unit = "line"
    if len(values) == 1:
        _, document = values[0]
        if isinstance(document, dict):
            lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
            is_a_record = document.keys() & {"assertions", "tool_calls", "prompt", "response"}
            wrapped = len(lists) == 1 and not holds_messages(lists[0]) and not is_a_record
            document = lists[0] if wrapped else keyed_records(document)
        if isinstance(document, list):
            values = list(enumerate(document, 1))
            unit = "entry"
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(f'{name}, {unit} {number}: expected an object such as {{"item": 1, "label": "pass"}}.')
    if not values:
        raise InputError(f"{name} is empty. It needs at least one record.")
    return values, unit


def parquet_records(source: Source) -> list[tuple[int, Record]]:
    try:
        file = parquet.ParquetFile(io.BytesIO(source.data))
        check_size(source.name, sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
        return list(enumerate(file.read().to_pylist(), 1))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{source.name} cannot be read as Parquet. Write it again, or save it as CSV.") from error


def grid_of_records(name: str, records: Iterable[tuple[int, Mapping[str, Any]]], unit: str) -> Grid:
    numbered = [(number, record) for number, record in records if record]
    keys = dict.fromkeys(key for _, record in numbered for key in record)
    check_width(name, len(keys))
    columns: dict[str, pd.Series[Any]] = {}
    titles: dict[str, str] = {}
    for key in keys:
        cells = pd.Series([as_text(record.get(key)) for _, record in numbered], dtype="str")
        title = titles.setdefault(key.strip().casefold(), key.strip())
        if title in columns and (columns[title].notna() & cells.notna()).any():
            raise InputError(f"{name} has two keys named {quote(title)}. Rename or remove one.")
        columns[title] = columns[title].fillna(cells) if title in columns else cells
    return Grid(name, pd.DataFrame(columns).set_axis([number for number, _ in numbered]), unit)


def as_text(value: Any) -> str | None:
    match value:
        case str() | None:
            return value
        case WrittenNumber():
            return value.written
        case float() if math.isnan(value):
            return None
        case bytes():
            return value.decode(errors="backslashreplace")
        case list() | dict() if holds_messages(value):
            return stored_text(json.loads(json.dumps(value, default=str)))
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def grid_of_frame(name: str, frame: pd.DataFrame) -> Grid:
    # convert_dtypes undoes pandas' habit of turning id 7 into 7.0 in a column with gaps.
    typed = frame.convert_dtypes().astype(object).rename(columns=str)
    records = typed.where(typed.notna(), None).to_dict("records")
    return grid_of_records(name, enumerate(({str(k): v for k, v in r.items()} for r in records), 1), "row")

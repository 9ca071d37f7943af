"""Picks the reader for a file."""

import codecs
import re
from pathlib import PurePath

from calibration.errors import InputError
from calibration.formats.csv_file import read_delimited
from calibration.formats.grid import Grid
from calibration.formats.json_records import grid_of_records, json_values, numbered_records, parquet_records
from calibration.formats.peers.recognising import tool_grid
from calibration.formats.reading import Decoded, Reading, Source, check_size
from calibration.remedies import note, remedy

KINDS = ("csv", "tsv", "txt", "xlsx", "json", "jsonl", "ndjson", "parquet")


def read_grid(source: Source, reading: Reading) -> Grid:
    name = source.name
    suffix = PurePath(source.name).suffix.lower()
    check_size(name, len(source.data))
    if suffix == ".eval" or source.data.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF")):
        raise InputError(f"{name} is not a kind of file that can be read. Save it as CSV, XLSX, JSON or Parquet.")
    if source.data.startswith(b"PK\x03\x04"):
        from calibration.formats.workbook import read_workbook

        return read_workbook(source, reading)
    if source.data.startswith(b"PAR1"):
        records = parquet_records(source)
        return tool_grid(name, records, "row") or grid_of_records(name, records, "row")

    text, encoding = _decoded(source, reading.encoding)
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        values = list(json_values(name, text))
        if not (grid := tool_grid(name, values, "line")):
            records, unit = numbered_records(name, values)
            grid = tool_grid(name, records, unit) or grid_of_records(name, records, unit)
    else:
        grid = read_delimited(name, text, reading)
    if not encoding.startswith("utf") and encoding != reading.encoding:
        otherwise = remedy("read text that is not Western European", "encoding")
        grid.notes.append(note(f"{name}: read as {encoding}.", otherwise))
    return grid


def _decoded(source: Source, encoding: str | None) -> Decoded:
    try:
        decoded = source.decode(encoding)
    except InputError as error:
        raise InputError(str(error), remedy("read it in another encoding", "encoding")) from error
    # A legacy encoding takes any bytes, and would make these marks part of the first column's name.
    is_marked = source.data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if encoding and is_marked and not codecs.lookup(encoding).name.startswith("utf"):
        raise InputError(f"{source.name} says in its first bytes that it is Unicode, not {encoding}.")
    return decoded

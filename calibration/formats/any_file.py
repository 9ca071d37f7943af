"""Picks the reader for a file."""

import codecs
import re
from pathlib import PurePath

from calibration.errors import InputError
from calibration.formats.csv_file import read_delimited
from calibration.formats.grid import Grid
from calibration.formats.json_records import grid_of_records, json_values, numbered_records, parquet_records
from calibration.formats.peers.inspect_archive import is_inspect_archive, unpacked_log
from calibration.formats.peers.peer import Records
from calibration.formats.peers.recognising import tool_grid, tool_grid_of_sheet
from calibration.formats.reading import Decoded, Reading, Source, check_size
from calibration.remedies import note, remedy

KINDS = ("csv", "tsv", "txt", "xlsx", "json", "jsonl", "ndjson", "parquet", "eval")


def read_grid(source: Source, reading: Reading) -> Grid:
    name = source.name
    suffix = PurePath(source.name).suffix.lower()
    check_size(name, len(source.data))
    if source.data.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF")):
        raise InputError(f"{name} is not a kind of file that can be read. Save it as CSV, XLSX, JSON or Parquet.")
    is_zipped = source.data.startswith(b"PK\x03\x04")
    if suffix == ".eval" or (is_zipped and is_inspect_archive(source)):
        return _of_records(name, [(1, unpacked_log(source))], "log", reading)
    if is_zipped:
        from calibration.formats.workbook import read_workbook

        return _of_sheet(read_workbook(source, reading), reading)
    if source.data.startswith(b"PAR1"):
        return _of_records(name, parquet_records(source), "row", reading)

    text, encoding = _decoded(source, reading.encoding)
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        values = list(json_values(name, text))
        if not (grid := tool_grid(name, values, "line", reading)):
            records, unit = numbered_records(name, values)
            grid = _of_records(name, records, unit, reading)
    else:
        grid = _of_sheet(read_delimited(name, text, reading), reading)
    if not encoding.startswith("utf") and encoding != reading.encoding:
        otherwise = remedy("read text that is not Western European", "encoding")
        grid.notes.append(note(f"{name}: read as {encoding}.", otherwise))
    return grid


def _of_records(name: str, records: Records, unit: str, reading: Reading) -> Grid:
    return tool_grid(name, records, unit, reading) or grid_of_records(name, records, unit)


def _of_sheet(sheet: Grid, reading: Reading) -> Grid:
    return tool_grid_of_sheet(sheet, reading) or sheet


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

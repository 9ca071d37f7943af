"""CSV and TSV."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
from pyarrow import csv as arrow_csv

from calibration.formats.readers.grid import HEADER_WITHIN, Grid, find_header, grid_of_rows, grid_under, header_among
from calibration.formats.source import MOST_BYTES, ReadOptions, check_length, text_stream
from calibration.support.errors import InputError

_SEPARATORS = ",;\t|"
_SAMPLE = 200_000


class _Fit(NamedTuple):
    """How well a separator splits the header. More is better."""

    known_names: int
    columns: int


def read_delimited(name: str, data: bytes, options: ReadOptions) -> Grid:
    """`data` is UTF-8."""
    csv.field_size_limit(MOST_BYTES)

    sample = text_stream(data).read(_SAMPLE)
    fits = {separator: _fit(sample, separator, options) for separator in _SEPARATORS}
    separator = max(fits, key=fits.__getitem__)
    padded = fits[separator].known_names > 1 and _is_padded(sample, separator, options)
    if not padded and b'"' not in data and (grid := _read_quickly(name, data, separator, options)):
        return grid
    return grid_of_rows(name, _rows(name, data, separator, padded=padded), options)


def _read_quickly(name: str, data: bytes, separator: str, options: ReadOptions) -> Grid | None:
    """Only for a file with no quotes, since Arrow lets broken ones pass. None where its rows are uneven."""
    top = list(islice(_rows(name, data, separator, padded=False), HEADER_WITHIN))
    position = header_among(name, top, options)
    check_length(name, data.count(b"\n") - position - 1)
    names = [str(number) for number in range(len(top[position]))]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, skip_rows=position + 1),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    return grid_under(name, top[position], position, [table] if table.num_rows else [])


def _fit(sample: str, separator: str, options: ReadOptions) -> _Fit:
    top = list(islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), HEADER_WITHIN))
    header = find_header(top, options)
    return _Fit(header.known_names, len(top[header.position]) if top else 0)


def _is_padded(sample: str, separator: str, options: ReadOptions) -> bool:
    """Some writers put a space after every separator. Then it is layout, not text."""
    first_line = sample.lstrip().partition("\n")[0]
    is_the_header = find_header([first_line.split(separator)], options).known_names > 1
    return is_the_header and first_line.count(separator) == first_line.count(separator + " ")


def _rows(name: str, data: bytes, separator: str, *, padded: bool) -> Iterator[list[str]]:
    number = 0
    try:
        for row in csv.reader(text_stream(data), delimiter=separator, strict=True, skipinitialspace=padded):
            number += 1
            yield row
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a quoted cell is not closed properly ({error}). "
            'Put the whole cell in quotes and write each quote inside it as "".'
        ) from error

"""CSV and TSV."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from calibration.errors import InputError
from calibration.formats.grid import HEADER_WITHIN, Grid, find_header, grid_of_rows
from calibration.formats.reading import MOST_BYTES, Reading

_SEPARATORS = ",;\t|"
_SAMPLE = 200_000


class _Fit(NamedTuple):
    """How well a separator splits the header. More is better."""

    known_names: int
    columns: int


def read_delimited(name: str, text: str, reading: Reading) -> Grid:
    csv.field_size_limit(MOST_BYTES)

    sample = text[:_SAMPLE]
    fits = {separator: _fit(sample, separator, reading) for separator in _SEPARATORS}
    separator = max(fits, key=fits.__getitem__)
    padded = fits[separator].known_names > 1 and _is_padded(sample, separator, reading)
    return grid_of_rows(name, _rows(name, text, separator, padded=padded), reading)


def _fit(sample: str, separator: str, reading: Reading) -> _Fit:
    top = list(islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), HEADER_WITHIN))
    header = find_header(top, reading)
    return _Fit(header.known_names, len(top[header.position]) if top else 0)


def _is_padded(sample: str, separator: str, reading: Reading) -> bool:
    """Some writers put a space after every separator. Then it is layout, not text."""
    first_line = sample.lstrip().partition("\n")[0]
    is_the_header = find_header([first_line.split(separator)], reading).known_names > 1
    return is_the_header and first_line.count(separator) == first_line.count(separator + " ")


def _rows(name: str, text: str, separator: str, *, padded: bool) -> Iterator[list[str]]:
    # StringIO would hold four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    number = 0
    try:
        for row in csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=padded):
            number += 1
            yield row
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a quoted cell is not closed properly ({error}). "
            'Put the whole cell in quotes and write each quote inside it as "".'
        ) from error

"""CSV and TSV."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from calibration.errors import InputError
from calibration.formats.grid import HEADER_WITHIN, Grid, find_header, grid_of_rows
from calibration.formats.reading import MOST_BYTES, Reading

_SEPARATORS = ",;\t|"
_SAMPLE = 200_000


def read_delimited(name: str, text: str, reading: Reading) -> Grid:
    csv.field_size_limit(MOST_BYTES)

    def header_under(separator: str) -> tuple[int, int]:
        top = list(islice(csv.reader(io.StringIO(text[:_SAMPLE], newline=""), delimiter=separator), HEADER_WITHIN))
        position, known = find_header(top, reading)
        return (known, len(top[position])) if top else (0, 0)

    separator = max(_SEPARATORS, key=header_under)
    # Some writers put a space after every separator; then it is layout, not text.
    first_line = text[:_SAMPLE].lstrip().partition("\n")[0]
    padded = header_under(separator)[0] > 1 and 0 < first_line.count(separator) == first_line.count(separator + " ")
    padded = padded and find_header([first_line.split(separator)], reading)[1] > 1
    return grid_of_rows(name, _rows(name, text, separator, padded=padded), reading)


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

"""Columns that a user names but a file does not have as such: `inputs.question`, or the first filled of `a,b`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from calibration.domain.column_names import column_named
from calibration.formats.readers.cells import are_empty, json_in_cell
from calibration.formats.readers.grid import Grid
from calibration.formats.readers.json_records import as_text
from calibration.support.dataframes import first_cells, recode
from calibration.support.errors import InputError, counted, quote, suggestion

_CELLS_SEARCHED = 50
_DEEPEST_OFFERED = 5
_ENTRIES_OFFERED = 5
_MOST_OFFERED = 200


class Field(NamedTuple):
    """Something inside the cells of `column`, with the first text found there."""

    column: str
    sample: str


class _Found(NamedTuple):
    column: str
    cells: "pd.Series[str]"


def require_column(grids: Sequence[Grid], name: str) -> None:
    """Makes `name` a column of each grid that holds it, and refuses a name that none does."""
    found = [path for grid in grids for path in _add_column(grid, name)]
    missing = [path for path in _alternatives(name) if path not in found]
    if missing:
        choices = {column for grid in grids for column in grid.own_columns}
        choices |= {path for grid in grids for path in fields_of(grid)}
        files = " or ".join(grid.name for grid in grids)
        raise InputError(f"There is no column {quote(missing[0])} in {files}. {suggestion(missing[0], choices)}")


def _alternatives(name: str) -> list[str]:
    return [part.strip() for part in name.split(",")]


def _add_column(grid: Grid, name: str) -> list[str]:
    """Returns the alternatives in `name` that the grid holds."""
    if column_named(name, grid.own_columns):
        return _alternatives(name)
    found = []
    sources = []
    merged = pd.Series(index=grid.cells.index, dtype="str")
    for path in _alternatives(name):
        if at_path := _cells_at(grid, path):
            found.append(path)
            sources.append(at_path.column)
            merged = merged.mask(merged.isna() | (are_empty(merged) & ~are_empty(at_path.cells)), at_path.cells)
    if found and name not in grid.sources:
        grid.cells[name] = merged
        grid.sources[name] = sources
        if lacking := int(merged.isna().sum()):
            grid.notes.append(f"{grid.name}: found nothing at {quote(name)} in {counted(lacking, 'row')}.")
    return found


def _cells_at(grid: Grid, path: str) -> _Found | None:
    if column := column_named(path, grid.own_columns):
        return _Found(column, grid.cells[column])
    for start, rest in _splits(path):
        if column := column_named(start, grid.own_columns):
            cells = recode(grid.cells[column], partial(_text_at, path=rest))
            if cells.notna().any():
                return _Found(column, cells)
    return None


def _text_at(cell: str, path: str) -> str | None:
    return as_text(value_at(cell, path))


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """Each way to part a path at a dot, since a name may have dots of its own. The longest start comes first."""
    steps = path.split(".")
    for length in range(len(steps) - 1, 0, -1):
        yield ".".join(steps[:length]), ".".join(steps[length:])


def value_at(value: Any, path: str) -> Any:
    if isinstance(value, str):
        value = json_in_cell(value)
    if (found := _child(value, path)) is not None:
        return found
    for start, rest in _splits(path):
        if (child := _child(value, start)) is not None:
            return value_at(child, rest)
    return None


def _child(value: Any, step: str) -> Any:
    if isinstance(value, dict):
        return value.get(step)
    if isinstance(value, list):
        try:
            return value[int(step)]
        except (ValueError, IndexError):
            return None
    return None


def paths_in(column: str, cells: Iterable[str]) -> dict[str, str]:
    """The paths into these cells of a column, each with the first text that it leads to."""
    paths: dict[str, str] = {}
    for cell in cells:
        for path, value in _descendants(column, json_in_cell(cell), _DEEPEST_OFFERED):
            if path not in paths and len(paths) < _MOST_OFFERED:
                paths[path] = as_text(value) or ""
    return paths


def fields_of(grid: Grid) -> dict[str, Field]:
    """What the first cells of each column hold, by its path."""
    fields = {}
    for column in grid.own_columns:
        for path, sample in paths_in(column, first_cells(grid.cells[column], _CELLS_SEARCHED)).items():
            fields[path] = Field(column, sample)
    return fields


def _descendants(path: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if depth == 0 or not isinstance(value, dict | list):
        return
    children = value.items() if isinstance(value, dict) else enumerate(value[:_ENTRIES_OFFERED])
    for step, child in children:
        if child is not None:
            yield f"{path}.{step}", child
            yield from _descendants(f"{path}.{step}", child, depth - 1)

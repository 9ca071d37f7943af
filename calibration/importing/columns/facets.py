"""Columns that the lead slices the results by."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from calibration.domain.column_names import column_named
from calibration.domain.study import FACET_FIELDS, no_facets
from calibration.formats.readers.cells import are_empty
from calibration.formats.readers.dates import day_readings
from calibration.formats.readers.grid import Grid
from calibration.support.errors import InputError, quote

# Before a facet's name, it heads its column in an export.
PREFIX = "slice:"
BY_MONTH = ":month"


class Facet(NamedTuple):
    column: str
    by_month: bool = False

    @property
    def name(self) -> str:
        name = self.column.removeprefix(PREFIX)
        return f"month of {name}" if self.by_month else name


def column_of(option: str) -> str:
    return option.removesuffix(BY_MONTH)


def facets_among(grid: Grid, options: Sequence[str]) -> list[Facet]:
    facets = [Facet(column) for column in grid.columns if column.startswith(PREFIX)]
    for option in options:
        if column := column_named(column_of(option), grid.columns):
            facets.append(Facet(column, option.endswith(BY_MONTH)))
    return list(dict.fromkeys(facets))


def facet_columns(grid: Grid, cells: pd.DataFrame, facets: Sequence[Facet]) -> dict[str, "pd.Series[str]"]:
    columns = {}
    for facet in facets:
        values = cells[facet.column].str.strip()
        values = values.mask(are_empty(values))
        columns[PREFIX + facet.name] = (
            _months(values, f"{grid.name}, column {quote(facet.column)}") if facet.by_month else values
        )
    return columns


def _months(dates: "pd.Series[str]", where: str) -> "pd.Series[str]":
    """As 2027-03, by the date as it is written, whatever its time zone."""
    written = dates.dropna()
    readings = [days.dt.strftime("%Y-%m").astype("str") for days in day_readings(written)]
    if not readings:
        raise InputError(
            f"{where}: these are not all dates of one form, such as 2027-03-04. The first is {quote(written.iloc[0])}."
        )
    if not readings[0].equals(readings[-1]):
        raise InputError(
            f"{where}: {quote(written.iloc[0])} could have the day or the month first. Write it as 2027-03-04."
        )
    return readings[0].reindex(dates.index)


def facets_in(rows: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    columns = [column for column in rows.columns if column.startswith(PREFIX)]
    if not columns:
        return no_facets()
    given = rows[["item", *columns]].assign(case=rows["item"].map(items["case"]).fillna(rows["case"])).drop_duplicates()
    facets = given.melt(["case", "item"], columns, "name", "value").dropna(subset="value")
    return facets.assign(name=facets["name"].str.removeprefix(PREFIX))[FACET_FIELDS].astype("str").drop_duplicates()

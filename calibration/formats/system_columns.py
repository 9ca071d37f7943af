"""Sheets with one column of responses for each system."""

import re
from typing import TYPE_CHECKING

from calibration.errors import listed
from calibration.formats.cell_contents import holds_labels, holds_prose
from calibration.formats.column_names import HINTS, names_a_rater, series_of, squash, words
from calibration.formats.grid import Grid
from calibration.formats.rater_columns import note_columns, says_it_judges
from calibration.remedies import Note, Remedy, Setting, note, remedy
from calibration.study import HUMAN, SIDE_FIELDS

if TYPE_CHECKING:
    from calibration.formats.layout import Layout

_NUMBERED_MODEL = re.compile(r"(?:llm|model|system|bot|chatbot|assistant)(?:\d+|[a-z])(?:response|answer|output)?")


def match_numbered_responses(grid: Grid, layout: "Layout", unclaimed: list[str]) -> None:
    """Response A and B are no pair where there is a Response C, and texts under LLM 1 are no names or labels.

    `unclaimed` are the columns that no option names.
    """
    if layout.has_responses:
        series = _more_than_two_sides(layout, "response", unclaimed)
        hold_responses = True
    else:
        series = _texts_under_models(grid, unclaimed)
        hold_responses = bool(series)
        series = series or _more_than_two_sides(layout, "system", unclaimed)
    if not series:
        return
    layout.fields = {name: column for name, column in layout.fields.items() if column not in series}
    if hold_responses and _says_no_more(grid, layout, series):
        _read_as_systems(layout, series)
    elif len(series) == 2:
        layout.fields["response_a"] = series[0]
        layout.fields["response_b"] = series[1]
    else:
        layout.doubts.append(_too_many_sides(grid, layout, series, "response" if hold_responses else "system"))
        for name in (*SIDE_FIELDS, "label"):
            layout.fields.pop(name, None)
        _read_as_systems(layout, series)


def _more_than_two_sides(layout: "Layout", half: str, unclaimed: list[str]) -> list[str]:
    first = layout.fields.get(f"{half}_a")
    second = layout.fields.get(f"{half}_b")
    if first is None or second is None:
        return []
    series = series_of(first, unclaimed)
    if len(series) < 3 or not {first, second} <= set(series):
        return []
    return series


def _texts_under_models(grid: Grid, unclaimed: list[str]) -> list[str]:
    numbered = [column for column in unclaimed if _NUMBERED_MODEL.fullmatch(squash(column))]
    with_texts = [column for column in numbered if holds_prose(grid.cells[column])]
    if not with_texts:
        return []
    # One model may be terse. The sides go by their headers, whichever column comes first.
    series = series_of(with_texts[0], numbered)
    if len(series) == 2:
        return sorted(series, key=squash)
    return series if len(series) > 2 else []


def _says_no_more(grid: Grid, layout: "Layout", series: list[str]) -> bool:
    """Whether the row has no label or system's name, which a column for each system would lose."""
    if layout.has_labels or layout.fields.keys() & {"rater", "system_a", "response"}:
        return False
    others = [column for column in layout.unused(grid) if column not in series]
    return not any(names_a_rater(column) or holds_labels(grid.cells[column]) for column in others)


def _too_many_sides(grid: Grid, layout: "Layout", series: list[str], half: str) -> Note:
    as_systems = [Setting("system_column", column) for column in series]
    if "label" in layout.fields:
        as_systems.append(Setting("column", "", of="label"))
    as_a_pair = (Setting("column", series[0], of=f"{half}_a"), Setting("column", series[1], of=f"{half}_b"))
    return note(
        f"{grid.name}: {listed(series)} are more than the two sides of a pair.",
        Remedy("read a column for each system, without labels", tuple(as_systems)),
        Remedy("read two of them as a pair", as_a_pair),
    )


def doubt_models_as_judges(grid: Grid, layout: "Layout") -> None:
    """Beside prompts, with no responses to judge, a column headed LLM 1 or gpt-4 may hold that model's answers."""
    columns = [rater.column for rater in layout.raters]
    if not columns or "prompt" not in layout.fields or layout.fields.keys() & {"label", "system", "system_a"}:
        return
    for rater in layout.raters:
        if rater.kind == HUMAN or rater.criterion or says_it_judges(rater.column):
            return
    layout.doubts.append(
        note(
            f"{grid.name}: {listed(columns)} could hold models' responses or judges' labels.",
            Remedy("read them as responses", tuple(Setting("system_column", column) for column in columns)),
            Remedy("read them as labels", tuple(Setting("judge_column", column) for column in columns)),
        )
    )
    if not all(holds_labels(grid.cells[column]) for column in columns):
        layout.raters = []
        _read_as_systems(layout, columns)


def _read_as_systems(layout: "Layout", columns: list[str]) -> None:
    layout.systems = columns
    if "item" in layout.fields:
        layout.fields.setdefault("case", layout.fields.pop("item"))


def suggest_systems(grid: Grid, layout: "Layout") -> None:
    if layout.has_labels or layout.systems:
        return
    loose = {}
    for name, hints in HINTS.items():
        hinted = [column for column in layout.unused(grid) if hints & {*words(column), *column}]
        if hinted and name not in layout.fields and not (name == "case" and "item" in layout.fields):
            loose[name] = hinted[0]
            layout.fields[name] = hinted[0]
    unused = [column for column in layout.unused(grid) if column not in note_columns([column]).values()]
    if "prompt" not in layout.fields or not unused:
        layout.fields = {name: column for name, column in layout.fields.items() if name not in loose}
    else:
        _read_as_systems(layout, unused)
        settings = [Setting("column", column, of=name) for name, column in loose.items()]
        settings += [Setting("system_column", column) for column in unused[:6]]
        remedies = [Remedy("read a column for each system", tuple(settings))]
        if labels := [column for column in unused if holds_labels(grid.cells[column])]:
            as_criteria = tuple(Setting("criterion_column", column) for column in labels[:6])
            remedies.insert(0, Remedy("read a column of labels for each criterion", as_criteria))
        remedies.append(remedy("name the one column of responses", "column", of="response"))
        layout.suggestion = note(f"{grid.name} has no response column.", *remedies)

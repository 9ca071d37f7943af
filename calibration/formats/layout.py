"""Guesses what each column of a file holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from calibration.errors import InputError, listed, quote, suggestion
from calibration.formats.column_names import EXACT, FIELDS, HINTS, HUMAN_WORDS, USUAL, squash, words
from calibration.formats.grid import Grid
from calibration.formats.rater_columns import (
    RaterColumn,
    describe_raters,
    guess_kinds,
    holds_labels,
    note_columns,
    shares_labels,
)
from calibration.formats.reading import Reading
from calibration.remedies import Note, Remedy, Setting, note, remedy
from calibration.study import HUMAN, JUDGE


@dataclass
class Layout:
    """`fields` maps a field of the table format to its column.

    `doubts` must be settled before reading. `suggestion` is set when `systems` is a guess that needs a yes.
    """

    fields: dict[str, str] = field(default_factory=dict)
    prompt_input: str | None = None
    raters: list[RaterColumn] = field(default_factory=list)
    systems: list[str] = field(default_factory=list)
    criteria: list[str] = field(default_factory=list)
    doubts: list[Note] = field(default_factory=list)
    suggestion: Note | None = None

    def unused(self, grid: Grid) -> list[str]:
        used = {*self.fields.values(), self.prompt_input, *self.systems, *self.criteria}
        used |= {column for rater in self.raters for column in (rater.column, rater.note)}
        return [column for column in grid.cells if isinstance(column, str) and column not in used]

    @property
    def has_responses(self) -> bool:
        return bool(self.systems or self.fields.keys() & {"response", "response_a", "response_b"})

    @property
    def has_labels(self) -> bool:
        return bool(self.raters or self.criteria or "label" in self.fields)


def guess_layouts(grids: Sequence[Grid], reading: Reading) -> list[Layout]:
    columns = [str(column) for grid in grids for column in grid.cells]
    for name in reading.columns:
        if squash(name) not in EXACT:
            raise InputError(f"{quote(name)} is not a field of the table format. {suggestion(name, FIELDS)}")
    asked = (reading.human_columns, reading.judge_columns, reading.system_columns, reading.criterion_columns)
    for name in (*reading.columns.values(), *(name for names in asked for name in names)):
        if name and not _present([name], columns):
            files = " or ".join(grid.name for grid in grids)
            raise InputError(f"There is no column {quote(name)} in {files}. {suggestion(name, columns)}")
    layouts = [_guess(grid, reading) for grid in grids]
    if not any(layout.has_responses for layout in layouts):
        for grid, layout in zip(grids, layouts, strict=True):
            _suggest_systems(grid, layout)
    return layouts


def _present(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    by_squashed = {squash(column): column for column in columns}
    found = (name if name in columns else by_squashed.get(squash(name)) for name in names if name)
    return list(dict.fromkeys(column for column in found if column))


def _guess(grid: Grid, reading: Reading) -> Layout:
    columns = [str(column) for column in grid.cells]
    layout = Layout(
        systems=_present(reading.system_columns, columns), criteria=_present(reading.criterion_columns, columns)
    )
    kinds = dict.fromkeys(_present(reading.human_columns, columns), HUMAN)
    kinds |= dict.fromkeys(_present(reading.judge_columns, columns), JUDGE)
    switched_off = {EXACT[squash(name)] for name, column in reading.columns.items() if not column}
    for name, column in reading.columns.items():
        layout.fields |= {EXACT[squash(name)]: found for found in _present([column], columns)}

    def free() -> list[str]:
        return [column for column in layout.unused(grid) if column not in kinds]

    _match_names(grid, layout, free(), switched_off)
    if not layout.systems:
        _match_raters(grid, layout, free(), kinds, reading)
    rubric_names = [criterion.name for criterion in reading.rubric.criteria] if reading.rubric else []
    layout.raters = describe_raters(kinds, note_columns(free()), [*grid.criteria, *rubric_names])
    if "rater" in layout.fields and not layout.criteria and "label" not in layout.fields:
        layout.criteria = [column for column in layout.unused(grid) if holds_labels(grid.cells[column])]
    if not layout.has_labels:
        layout.fields.pop("note", None)
    return layout


def _match_names(grid: Grid, layout: Layout, free: list[str], switched_off: set[str]) -> None:
    by_name = {squash(column): column for column in free}
    if {"instruction", "input"} <= by_name.keys() and "prompt" not in {*by_name, *layout.fields}:
        layout.fields["prompt"] = by_name.pop("instruction")
        layout.prompt_input = by_name.pop("input")
        free = list(by_name.values())
    for names in (EXACT, USUAL):
        found: dict[str, list[str]] = {}
        for column in free:
            name = names.get(squash(column))
            name = "case" if name == "item" and layout.systems else name
            if name and name not in layout.fields and name not in switched_off:
                found.setdefault(name, []).append(column)
        for name, matches in found.items():
            if name == "rater_kind" and squash(matches[0]) == "kind" and "rater" not in {*found, *layout.fields}:
                continue
            layout.fields[name] = matches[0]
            if len(matches) > 1 and name != "note":
                doubt = f"{grid.name}: {listed(matches)} could each be the {name}."
                layout.doubts.append(note(doubt, remedy("choose one", "column", of=name)))
    if "response_a" in layout.fields and "response" not in layout.fields:
        layout.fields.pop("system", None)


def _match_raters(grid: Grid, layout: Layout, free: list[str], kinds: dict[str, str], reading: Reading) -> None:
    """Adds to `kinds` the columns that each hold one rater's labels, unless the user has named those of a kind."""
    fields = layout.fields
    cells = grid.cells
    if "rater_kind" in fields and not grid.criteria:
        return
    named = set(kinds.values())
    guessed = {column: kind for column, kind in guess_kinds(grid, free).items() if kind not in named}
    if "label" in fields:
        for column in list(guessed):
            if (
                squash(column) == "judge"
                and not grid.criteria
                and not shares_labels(cells[column], cells[fields["label"]])
            ):
                del guessed[column]
                fields.setdefault("rater", column)
    humans = [column for column, kind in guessed.items() if kind == HUMAN]
    if "rater" in fields and "label" not in fields and not layout.criteria:
        if len(humans) == 1:
            fields["label"] = humans.pop()
            del guessed[fields["label"]]
        elif any(shares_labels(cells[fields["rater"]], cells[column]) for column in (*guessed, *kinds)):
            guessed[fields.pop("rater")] = HUMAN
    kinds |= guessed
    described = describe_raters(kinds, {}, grid.criteria)
    vague = [
        rater.column
        for rater in described
        if rater.column in humans and rater.criterion is None and "human" in words(rater.column)
        if any(len(word) > 1 and not word.isdigit() for word in set(words(rater.column)) - HUMAN_WORDS)
        if not any(word.isdigit() for word in words(rater.column))
    ]
    if len(vague) > 1 and reading.rubric is None:
        layout.doubts.append(
            note(
                f"{grid.name}: {listed(vague)} could be several reviewers or several criteria.",
                remedy("name each as a reviewer", "human_column"),
                remedy("name each as a criterion", "criterion_column"),
            )
        )
    if "label" in fields and "rater" not in fields and HUMAN in kinds.values() and JUDGE not in kinds.values():
        layout.doubts.append(
            note(
                f"{grid.name}: nothing says whose labels are in {quote(fields['label'])}.",
                remedy("read them as a judge's", "judge_column", fields["label"]),
                remedy("read them as a reviewer's", "human_column", fields["label"]),
                remedy("ignore them", "column", "", of="label"),
            )
        )


def _suggest_systems(grid: Grid, layout: Layout) -> None:
    if layout.has_labels:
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
        layout.systems = unused
        if "item" in layout.fields:
            layout.fields.setdefault("case", layout.fields.pop("item"))
        settings = [Setting("column", column, of=name) for name, column in loose.items()]
        settings += [Setting("system_column", column) for column in unused[:6]]
        layout.suggestion = note(
            f"{grid.name} has no response column.",
            Remedy("read a column for each system", tuple(settings)),
            remedy("name the one column of responses", "column", of="response"),
        )

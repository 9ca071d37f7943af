"""Guesses what each column of a file holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from calibration.errors import InputError, listed, quote, suggestion
from calibration.formats.cell_contents import holds_labels, shares_labels
from calibration.formats.column_names import (
    EXACT,
    FIELDS,
    HUMAN_WORDS,
    USUAL,
    column_named,
    field_named,
    squash,
    words,
)
from calibration.formats.facets import Facet, column_of, facets_among
from calibration.formats.grid import Grid
from calibration.formats.json_paths import require_column
from calibration.formats.rater_columns import (
    NamedColumn,
    RaterColumn,
    Whose,
    criterion_in,
    describe_raters,
    guess_kinds,
    named_column,
    note_columns,
    topic_of,
)
from calibration.formats.reading import Reading
from calibration.formats.system_columns import doubt_models_as_judges, match_numbered_responses, suggest_systems
from calibration.formats.traces import find_tasks, find_traces, find_traces_among_responses
from calibration.remedies import Note, Remedy, Setting, note, remedy
from calibration.study import HUMAN, JUDGE, SIDE_FIELDS


@dataclass
class Layout:
    """`fields` maps a field of the table format to its column.

    `traces` are columns with the conversations of the rows that have no response.
    `doubts` must be settled before reading. `suggestion` is set when `systems` is a guess that needs a yes.
    """

    fields: dict[str, str] = field(default_factory=dict)
    prompt_input: str | None = None
    traces: list[str] = field(default_factory=list)
    raters: list[RaterColumn] = field(default_factory=list)
    systems: list[str] = field(default_factory=list)
    criteria: list[str] = field(default_factory=list)
    facets: list[Facet] = field(default_factory=list)
    doubts: list[Note] = field(default_factory=list)
    suggestion: Note | None = None

    def unused(self, grid: Grid) -> list[str]:
        used = {*self.fields.values(), self.prompt_input, *self.traces, *self.systems, *self.label_columns}
        used |= {facet.column for facet in self.facets}
        used |= {source for sources in grid.sources.values() for source in sources}
        return [column for column in grid.columns if column not in used]

    @property
    def label_columns(self) -> list[str]:
        """Those that are one rater's or one criterion's, with the raters' notes."""
        of_raters = [column for rater in self.raters for column in (rater.column, rater.note) if column]
        return list(dict.fromkeys([*self.criteria, *of_raters]))

    @property
    def has_responses(self) -> bool:
        return bool(self.systems or self.fields.keys() & {"response", "response_a", "response_b", "tool_calls"})

    @property
    def has_labels(self) -> bool:
        return bool(self.raters or self.criteria or "label" in self.fields)


def guess_layouts(grids: Sequence[Grid], reading: Reading) -> list[Layout]:
    """Adds to the grids the columns that `reading` names by a path."""
    for name in reading.columns:
        if squash(name) not in EXACT:
            raise InputError(f"{quote(name)} is not a field of the table format. {suggestion(name, FIELDS)}")
    columns = [column for grid in grids for column in grid.columns]
    named = [named_column(option, HUMAN, columns) for option in reading.human_columns]
    named += [named_column(option, JUDGE, columns) for option in reading.judge_columns]
    asked = [*reading.columns.values(), *reading.system_columns, *reading.criterion_columns]
    asked += map(column_of, reading.slice_by)
    for name in dict.fromkeys([*asked, *(rater.column for rater in named)]):
        if name:
            require_column(grids, name)
    layouts = [_guess(grid, reading, named) for grid in grids]
    responses_elsewhere = any(layout.has_responses for layout in layouts)
    for grid, layout in zip(grids, layouts, strict=True):
        if not layout.has_responses and not {"prompt", "response"} & {EXACT[squash(name)] for name in reading.columns}:
            find_traces(grid, layout, responses_elsewhere=responses_elsewhere)
        find_traces_among_responses(grid, layout)
        find_tasks(grid, layout)
    if not any(layout.has_responses for layout in layouts):
        for grid, layout in zip(grids, layouts, strict=True):
            if not named:
                doubt_models_as_judges(grid, layout)
            suggest_systems(grid, layout)
    return layouts


def _present(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    found = (column_named(name, columns) for name in names)
    return list(dict.fromkeys(column for column in found if column))


def _named_raters(named: Sequence[NamedColumn], columns: Sequence[str]) -> dict[str, Whose]:
    raters: dict[str, Whose] = {}
    for name, whose in named:
        column = column_named(name, columns)
        if column and raters.setdefault(column, whose) != whose:
            raise InputError(f"The column {quote(column)} is named twice, with different raters. Keep one.")
    return raters


def _guess(grid: Grid, reading: Reading, named: Sequence[NamedColumn]) -> Layout:
    columns = grid.columns
    layout = Layout(
        systems=_present(reading.system_columns, columns), criteria=_present(reading.criterion_columns, columns)
    )
    layout.facets = [facet for facet in facets_among(grid, reading.slice_by) if not field_named(facet.column)]
    raters = _named_raters(named, columns)
    switched_off = {EXACT[squash(name)] for name, column in reading.columns.items() if not column}
    for name, column in reading.columns.items():
        layout.fields |= {EXACT[squash(name)]: found for found in _present([column], columns)}
    if layout.systems:
        switched_off |= set(SIDE_FIELDS)
    criteria = list(grid.criteria)
    if reading.rubric:
        criteria += [criterion.name for criterion in reading.rubric.criteria]

    def free() -> list[str]:
        return [column for column in layout.unused(grid) if column not in raters]

    unclaimed = free()
    _match_names(grid, layout, unclaimed, switched_off)
    match_numbered_responses(grid, layout, unclaimed)
    if not layout.systems:
        _match_raters(grid, layout, free(), raters, criteria)
    if not layout.criteria and "label" not in layout.fields and not layout.systems:
        layout.criteria = _criterion_columns(grid, layout, free(), raters)
    layout.raters = describe_raters(raters, note_columns(free()), [*criteria, *layout.criteria])
    if reading.rubric is None:
        _doubt_reviewers_as_criteria(grid, layout, unclaimed)
    if not layout.has_labels:
        layout.fields.pop("note", None)
    # A column can be a field too, as the model or the topic is.
    layout.facets = facets_among(grid, reading.slice_by)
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


def _match_raters(grid: Grid, layout: Layout, free: list[str], raters: dict[str, Whose], criteria: list[str]) -> None:
    """Adds to `raters` the columns that each hold one rater's labels, unless the user has named those of a kind."""
    fields = layout.fields
    cells = grid.cells
    if "rater_kind" in fields and not grid.criteria:
        return
    named = {whose.kind for whose in raters.values()}
    guessed = {column: kind for column, kind in guess_kinds(grid, free, criteria).items() if kind not in named}
    if "label" in fields and not grid.criteria:
        for column in list(guessed):
            if squash(column) == "judge" and _holds_names(grid, layout, column):
                del guessed[column]
                fields.setdefault("rater", column)
    humans = [column for column, kind in guessed.items() if kind == HUMAN]
    if "rater" in fields and "label" not in fields and not layout.criteria:
        if len(humans) == 1:
            fields["label"] = humans.pop()
            del guessed[fields["label"]]
        elif any(shares_labels(cells[fields["rater"]], cells[column]) for column in (*guessed, *raters)):
            guessed[fields.pop("rater")] = HUMAN
    raters |= {column: Whose(kind) for column, kind in guessed.items()}
    kinds = {whose.kind for whose in raters.values()}
    if "label" in fields and "rater" not in fields and kinds == {HUMAN}:
        layout.doubts.append(
            note(
                f"{grid.name}: nothing says whose labels are in {quote(fields['label'])}.",
                remedy("read them as a judge's", "judge_column", fields["label"]),
                remedy("read them as a reviewer's", "human_column", fields["label"]),
                remedy("ignore them", "column", "", of="label"),
            )
        )


def _holds_names(grid: Grid, layout: Layout, column: str) -> bool:
    """Whether a column called judge says who gave each label, and is not a judge's own labels."""
    if not shares_labels(grid.cells[column], grid.cells[layout.fields["label"]]):
        return True
    if "rater" in layout.fields or not layout.fields.keys() & {"item", "case", "prompt"}:
        return False
    # Numbered voters look like scores, but differ between the rows of one item.
    rated = [name for field_, name in layout.fields.items() if field_ not in ("label", "note")]
    voters = grid.cells.loc[grid.cells[column].fillna("") != "", [*rated, column]].drop_duplicates()
    return bool(voters.duplicated(rated, keep=False).mean() > 0.5)


def _criterion_columns(grid: Grid, layout: Layout, free: list[str], raters: dict[str, Whose]) -> list[str]:
    """Columns of labels by the row's rater, or the reviewer's `tone` beside a judge's `judge_tone`."""
    if "rater" in layout.fields:
        return [column for column in free if holds_labels(grid.cells[column])]
    if any(whose.kind == HUMAN for whose in raters.values()):
        return []
    also_judged = {criterion_in(column, free) for column in raters}
    return [column for column in free if column in also_judged and holds_labels(grid.cells[column])]


def _doubt_reviewers_as_criteria(grid: Grid, layout: Layout, unclaimed: list[str]) -> None:
    vague = []
    for rater in layout.raters:
        parts = words(rater.column)
        says_more = any(len(word) > 1 for word in set(parts) - HUMAN_WORDS)
        is_numbered = any(word.isdigit() for word in parts)
        is_guessed = rater.column in unclaimed and rater.criterion is None
        if is_guessed and "human" in parts and says_more and not is_numbered:
            vague.append(rater.column)
    if len(vague) > 1:
        as_reviewers = tuple(Setting("human_column", column) for column in vague)
        as_criteria = tuple(Setting("human_column", f"{column}=human:{topic_of(column) or column}") for column in vague)
        layout.doubts.append(
            note(
                f"{grid.name}: {listed(vague)} could be several reviewers or several criteria.",
                Remedy("read each as a reviewer", as_reviewers),
                Remedy("read each as a criterion", as_criteria),
            )
        )

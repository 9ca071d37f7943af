"""A layout as a person checks and corrects it: one role for each column."""

from collections.abc import Mapping

from calibration.errors import InputError, listed
from calibration.formats.facets import Facet
from calibration.formats.grid import Grid
from calibration.formats.json_paths import require_column
from calibration.formats.layout import Layout
from calibration.formats.rater_columns import Whose, describe_raters, named_column, note_columns
from calibration.study import HUMAN, JUDGE

IGNORED = "ignored"
SYSTEM = "systems"
CRITERION = "criteria"
FACET = "facet"
MONTH = "month"
PROMPT_INPUT = "input"
RATER_NOTE = "rater note"
TRACES = "traces"
ROLES = {
    IGNORED: "Ignore",
    "prompt": "Prompt",
    SYSTEM: "One system's responses",
    HUMAN: "One reviewer's labels",
    JUDGE: "One judge's labels",
    "response": "Response",
    "tool_calls": "The response's tool calls",
    TRACES: "Trace, if no response",
    "system": "System name",
    "label": "Label",
    "rater": "Rater name",
    "rater_kind": "Rater kind (human or judge)",
    "item": "Item id",
    "case": "Case id",
    "context": "Context",
    "reference": "Reference answer",
    "category": "Category",
    FACET: "Slice the results by it",
    MONTH: "Slice the results by its month",
    "response_a": "Response A",
    "response_b": "Response B",
    "tool_calls_a": "Tool calls of A",
    "tool_calls_b": "Tool calls of B",
    "system_a": "System of A",
    "system_b": "System of B",
    "criterion": "Criterion name",
    CRITERION: "Labels on one criterion",
    "note": "Note",
    RATER_NOTE: "Notes of the rater it names",
    PROMPT_INPUT: "Second part of the prompt",
    "first_shown": "Side shown first",
    "round": "Round",
    "split": "Split",
    "left_out": "Why left out",
    "first_label": "The label before it was changed",
    "extra": "Golden case fields",
    "round_design": "How the round was picked",
    "round_stratum": "Stratum in the round",
    "judge_settings": "The judge's settings",
}
_MANY = (IGNORED, SYSTEM, CRITERION, HUMAN, JUDGE, RATER_NOTE, FACET, MONTH, TRACES)


def roles_of(grid: Grid, layout: Layout) -> dict[str, str]:
    roles = {facet.column: MONTH if facet.by_month else FACET for facet in layout.facets}
    roles |= {column: name for name, column in layout.fields.items()}
    roles.update(dict.fromkeys(layout.systems, SYSTEM) | dict.fromkeys(layout.criteria, CRITERION))
    roles |= {rater.note: RATER_NOTE for rater in layout.raters if rater.note}
    roles |= {layout.prompt_input: PROMPT_INPUT} if layout.prompt_input else {}
    roles |= dict.fromkeys(layout.traces, TRACES)
    roles |= {rater.column: rater.kind for rater in layout.raters}
    return {str(column): roles.get(str(column), IGNORED) for column in grid.cells}


def layout_of(grid: Grid, chosen: Mapping[str, str], criteria: list[str]) -> Layout:
    """`chosen` names columns as options do: by a path too, and a rater's as COLUMN=RATER:CRITERION.

    `criteria` are names that a rater's header may hold.
    """
    roles: dict[str, str] = {}
    raters: dict[str, Whose] = {}
    for column, role in chosen.items():
        if role in (HUMAN, JUDGE):
            column, whose = named_column(column, role, grid.columns)
            raters[column] = whose
        if role != IGNORED:
            require_column([grid], column)
        roles[column] = role
    columns = {role: [column for column in roles if roles[column] == role] for role in ROLES}
    for role, holders in columns.items():
        if len(holders) > 1 and role not in _MANY:
            raise InputError(f'{grid.name}: {listed(holders)} are each set to "{ROLES[role]}". Only one can be.')
    fields = {role: column for column, role in roles.items() if role not in (*_MANY, PROMPT_INPUT)}
    if columns[TRACES] and "response" not in fields:
        raise InputError(f'{grid.name}: with no other responses, set {listed(columns[TRACES])} to "Response".')
    if columns[SYSTEM] and "item" in fields:
        # A row of several systems' responses is a case.
        fields.setdefault("case", fields.pop("item"))
    return Layout(
        fields=fields,
        prompt_input=next(iter(columns[PROMPT_INPUT]), None),
        traces=columns[TRACES],
        raters=describe_raters(
            raters, note_columns(columns[RATER_NOTE]), [*grid.criteria, *criteria, *columns[CRITERION]]
        ),
        systems=columns[SYSTEM],
        criteria=columns[CRITERION],
        facets=[Facet(column, by_month=role == MONTH) for role in (FACET, MONTH) for column in columns[role]],
    )

"""One side's responses to a golden set, read from a file in the table format."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from calibration.dataframes import plain_rows
from calibration.display import gist
from calibration.errors import InputError, counted, listed, quote
from calibration.formats.any_file import read_grid
from calibration.formats.column_names import EXACT, USUAL, squash
from calibration.formats.golden_set import GoldenCase
from calibration.formats.grid import Grid
from calibration.formats.reading import Reading, Source
from calibration.gate.messages import tool_call, unpacked
from calibration.rubric import plain, spelled_level
from calibration.study import conversation_text

_OWN_COLUMNS = {"toolcalls": "tool_calls", "requireshitlapproval": "approval", "error": "error"}
_OWN_COLUMNS |= dict.fromkeys(("functioncall", "toolcall", "tooluse", "toolscalled"), "tool_calls")


@dataclass(frozen=True)
class Response:
    """With an `error` there is no real response. Each tool call has a `name` and `arguments`."""

    text: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    requires_hitl_approval: bool | None = None
    error: str | None = None

    @property
    def shown(self) -> str:
        """As a study holds it, so that raters see the tool calls too."""
        message = {"role": "assistant", "content": self.text, "tool_calls": self.tool_calls}
        return conversation_text([message]) if self.tool_calls else self.text


MISSING = Response(error="there is no response")


@dataclass(frozen=True)
class Side:
    name: str
    responses: dict[str, Response]
    notes: list[str] = field(default_factory=list)

    def to(self, case: GoldenCase) -> Response:
        return self.responses.get(case.id, MISSING)


def read_side(source: Source, cases: Sequence[GoldenCase]) -> Side:
    grid = read_grid(source, Reading())
    columns, ids = _columns(grid), {case.id for case in cases}
    # Two cases that share a prompt can be told apart only by their ids.
    prompts = Counter(gist(case.prompt) for case in cases)
    by_prompt = {gist(case.prompt): case.id for case in cases if prompts[gist(case.prompt)] == 1}
    responses: dict[str, Response] = {}
    strays = []
    for number, cells in zip(grid.cells.index, plain_rows(grid.cells[list(columns.values())]), strict=True):
        row = dict(zip(columns, cells, strict=True))
        written = (row.get("case") or row.get("item") or "").strip()
        id_ = next((i for i in (written, written.removesuffix(".0")) if i in ids), None)
        if (id_ := id_ or by_prompt.get(gist(row.get("prompt") or ""))) is None:
            strays.append(written)
        elif responses.setdefault(id_, response := _response(row, grid.where(number))) != response:
            raise InputError(f"{grid.where(number)}: case {quote(id_)} has a second response. Keep one for each case.")
    notes = [f"{source.name}: ignored {counted(len(strays), 'row')} for no case of the set: {listed(strays, 3)}."]
    notes *= bool(strays)
    if "tool_calls" not in columns and not any(response.tool_calls for response in responses.values()):
        forbidding = any(case.expected_behavior.forbidden_tools for case in cases)
        notes += [f"{source.name} has no tool_calls, so no forbidden tool could be seen."] * forbidding
    return Side(source.name, responses, notes)


def _columns(grid: Grid) -> dict[str, str]:
    columns: dict[str, str] = {}
    for names in (_OWN_COLUMNS | EXACT, USUAL):
        found = [(names.get(squash(str(column))), str(column)) for column in grid.cells]
        for name, column in found:
            rivals = [other for same, other in found if same == name]
            if name in ("case", "response") and name not in columns and len(rivals) > 1:
                raise InputError(f"{grid.name}: {listed(rivals)} could each be the {name}. Name one of them {name}.")
            columns |= {name: column} if name and name not in columns else {}
    if not columns.keys() & {"case", "item", "prompt"} or not columns.keys() & {"response", "tool_calls", "error"}:
        raise InputError(f"{grid.name} needs a case column and a response column. It has {listed(grid.cells.columns)}.")
    return columns


def _response(row: dict[str, Any], where: str) -> Response:
    text, approval = row.get("response"), (row.get("approval") or "").strip()
    if plain(error := row.get("error") or "") not in ("", "false", "0", "none", "null", "no", "n/a", "{}", "[]"):
        return Response(error=f"the response ended in an error: {quote(error, 200)}")
    try:
        stated = json.loads((row.get("tool_calls") or "").strip() or "[]") or []
        text, inside = (None, []) if text is None else unpacked(text)
        calls = [tool_call(call) for call in ([stated] if isinstance(stated, dict) else stated)]
        calls += [call for call in map(tool_call, inside) if call not in calls]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as problem:
        example = '[{"name": "refund", "arguments": {}}]'
        raise InputError(f"{where}: tool_calls must be a JSON list such as {example}.") from problem
    if approval and spelled_level("pass_fail", approval) is None:
        raise InputError(f"{where}: requires_hitl_approval is {quote(approval)}. Write true or false.")
    if text is None and not calls:
        return MISSING
    return Response(text or "", calls, spelled_level("pass_fail", approval) == "pass" if approval else None)

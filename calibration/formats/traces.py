"""Whole conversations as items, and tool calls that a file keeps beside a response."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from calibration.dataframes import first_cells, plain_rows, recode
from calibration.digest import digest
from calibration.formats.column_names import squash
from calibration.formats.grid import Grid
from calibration.formats.json_paths import nested_in
from calibration.formats.json_records import as_text
from calibration.messages.parsing import calls_in, parse
from calibration.messages.stored import content_of, holds_messages, stored_text
from calibration.messages.text import first_request, gist, text_of
from calibration.messages.types import ASSISTANT, TOOL, USER, Conversation, ToolCall
from calibration.rubric import USUALLY_MISSING, plain
from calibration.text_store import TextStore

if TYPE_CHECKING:
    from calibration.formats.layout import Layout

_NAMES = ("messages", "trace", "traj", "trajectory", "conversation", "conversations", "transcript")
_TASKS = ("taskid", "task", "instanceid", "problemid")
_CELLS_READ = 50
# A shorter first message, such as "Hi", does not show that two conversations are about one task.
_SHORTEST_TELLING_OPENING = 20


def _conversation(cell: str) -> Conversation:
    value = nested_in(cell)
    return (parse(value) or ()) if holds_messages(value) else ()


def has_the_assistants_turns(cell: str) -> bool:
    return any(message.role == ASSISTANT for message in _conversation(cell))


def find_traces(grid: Grid, layout: "Layout", *, responses_elsewhere: bool) -> None:
    """In a file with no responses. Where another file has them, a conversation that ends on a question is a prompt."""
    for column in filter(is_named_as_a_trace, (*layout.unused(grid), layout.fields.get("prompt", ""))):
        cells = first_cells(grid.cells[column], _CELLS_READ)
        if not any(map(has_the_assistants_turns, cells)):
            continue
        endings = [message.role for cell in cells for message in _conversation(cell)[-1:]]
        if responses_elsewhere and not {ASSISTANT, TOOL} & set(endings):
            continue
        if layout.fields.get("prompt") == column:
            del layout.fields["prompt"]
        layout.fields["response"] = column
        return


def find_traces_among_responses(grid: Grid, layout: "Layout") -> None:
    if "response" in layout.fields:
        layout.traces = [one for one in layout.unused(grid) if _has_traces_where_unanswered(grid, layout, one)]


def _has_traces_where_unanswered(grid: Grid, layout: "Layout", column: str) -> bool:
    if not is_named_as_a_trace(column):
        return False
    is_unanswered = ~(grid.cells[layout.fields["response"]].str.len() > 0)
    return any(map(has_the_assistants_turns, first_cells(grid.cells[column], _CELLS_READ, is_unanswered)))


def _has_traces(grid: Grid, layout: "Layout") -> bool:
    if "response" not in layout.fields:
        return False
    if layout.traces or is_named_as_a_trace(layout.fields["response"]):
        return True
    if "prompt" in layout.fields:
        return _has_traces_where_unanswered(grid, layout, layout.fields["prompt"])
    responses = first_cells(grid.cells[layout.fields["response"]], _CELLS_READ)
    return any(message.role == USER for cell in responses for message in _conversation(cell))


def is_named_as_a_trace(column: str) -> bool:
    return squash(column) in _NAMES


def is_named_as_a_task(column: str) -> bool:
    return squash(column) in _TASKS


def find_tasks(grid: Grid, layout: "Layout") -> None:
    """Several trials of one task share a case."""
    if "case" in layout.fields or not _has_traces(grid, layout):
        return
    if column := next(filter(is_named_as_a_task, layout.unused(grid)), None):
        layout.fields["case"] = column
        return
    has_trials = any(squash(column) in ("trial", "epoch") for column in layout.unused(grid))
    if has_trials and "item" in layout.fields and grid.cells[layout.fields["item"]].duplicated().any():
        layout.fields["case"] = layout.fields.pop("item")


def with_traces(rows: pd.DataFrame, cells: pd.DataFrame, layout: "Layout", texts: TextStore) -> pd.DataFrame:
    """Spells each trace as it would be from JSON, and gives a case to those that have no other way to share one."""
    for column in layout.traces:
        keys = texts.keep_all(cells[column])
        is_a_trace = _are_traces(keys.where(rows["response"].fillna("") == ""), texts)
        rows["response"] = rows["response"].mask(is_a_trace, keys)
    if is_named_as_a_trace(layout.fields.get("prompt", "")) and "response" in layout.fields:
        is_a_trace = _are_traces(rows["prompt"].where(rows["response"].isna()), texts)
        rows["response"] = rows["response"].mask(is_a_trace, rows["prompt"])
        rows["prompt"] = rows["prompt"].mask(is_a_trace)
    elif not layout.traces and not is_named_as_a_trace(layout.fields.get("response", "")):
        return rows
    is_alone = rows["prompt"].isna() & rows["response"].notna()
    rows["response"] = rows["response"].mask(is_alone, texts.changed(rows["response"].where(is_alone), _as_from_json))
    if "case" not in layout.fields:
        rows["case"] = recode(rows["response"].where(is_alone), lambda key: _case_of(texts.text(key), layout))
    return rows


def _are_traces(keys: "pd.Series[str]", texts: TextStore) -> "pd.Series[bool]":
    return keys.isin([key for key in keys.dropna().unique() if has_the_assistants_turns(texts.text(key))])


def _as_from_json(cell: str) -> str:
    value = nested_in(cell)
    return (as_text(value) or cell) if holds_messages(value) else cell


def _case_of(trace: str, layout: "Layout") -> str | None:
    """By the user's first message."""
    asked = first_request(_conversation(trace))
    if len(asked) >= _SHORTEST_TELLING_OPENING:
        return f"t{digest(gist(asked))[:12]}"
    return None if "item" in layout.fields else f"t{digest(trace)[:12]}"


def with_tool_calls(rows: pd.DataFrame, layout: "Layout", texts: TextStore) -> pd.DataFrame:
    for side in ("", "_a", "_b"):
        if f"tool_calls{side}" in layout.fields:
            both = rows[[f"response{side}", f"tool_calls{side}"]]
            keys = []
            for key, calls in plain_rows(both):
                joined = with_calls(key and texts.text(key), calls)
                keys.append(joined and texts.keep(joined))
            rows[f"response{side}"] = pd.Series(keys, index=rows.index, dtype="str")
    return rows.drop(columns=["tool_calls", "tool_calls_a", "tool_calls_b"])


def with_calls(response: str | None, cell: str | None) -> str | None:
    """A response with the calls in a cell beside it. The gate joins them so too, and a judge meets the same in both."""
    if cell is None or plain(cell) in {*USUALLY_MISSING, "0", "false"}:
        return response
    calls: Any = nested_in(cell)
    calls = cell if calls is None else calls
    if not calls_in(calls):
        return response
    content = content_of(response or "")
    if isinstance(content, str):
        return stored_text([{"role": ASSISTANT, "content": content, "tool_calls": calls}])
    if any(isinstance(part, ToolCall) for message in content for part in message.parts):
        return response
    said = [{"role": message.role, "content": text_of(message.parts)} for message in content]
    return stored_text([*said, {"role": ASSISTANT, "tool_calls": calls}])


def is_a_conversation(response: str) -> bool:
    content = content_of(response)
    return not isinstance(content, str) and any(message.role == USER for message in content)

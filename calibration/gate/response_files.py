"""Reads one side's responses from a file in the table format. What cannot be read is bad input, never a pass."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from calibration.dataframes import plain_rows
from calibration.errors import InputError, counted, listed, quote
from calibration.formats.any_file import read_grid
from calibration.formats.column_names import EXACT, USUAL, squash
from calibration.formats.golden_set import GoldenCase
from calibration.formats.grid import Grid
from calibration.formats.reading import UTF_8, Reading, Source
from calibration.formats.traces import (
    has_the_assistants_turns,
    is_a_conversation,
    is_named_as_a_task,
    is_named_as_a_trace,
    with_calls,
)
from calibration.gate.responses import MISSING, Response, Side, checked_response
from calibration.messages.endings import ending_named, ending_of
from calibration.messages.json_text import json_in, json_text
from calibration.messages.parsing import calls_in
from calibration.messages.stored import content_of, prompt_gist
from calibration.messages.text import gist, text_of
from calibration.messages.types import ASSISTANT, SYSTEM, TOOL, USER, Content, Message, ToolCall, Unknown, as_messages
from calibration.rubric import plain, spelled_level

_OWN_COLUMNS = {"requireshitlapproval": "approval", "error": "error"}
_OWN_COLUMNS |= dict.fromkeys(("toolcalls", "functioncall", "toolcall", "tooluse", "toolscalled"), "tool_calls")
_OWN_COLUMNS |= dict.fromkeys(("finishreason", "stopreason"), "ending")
_MAY_HOLD_CALLS = re.compile("call|step|action|used|invo|trace|traj|message")
_NOTHING = ("", "false", "0", "none", "null", "no", "n/a", "{}", "[]")


@dataclass(frozen=True)
class _Row:
    """`cells` is by field. `unread` holds, by column, the other cells whose column's name hints at tool calls."""

    where: str
    cells: dict[str, list[str]]
    unread: dict[str, str]

    def cell(self, name: str) -> str | None:
        return next(iter(self.cells.get(name, [])), None)


def read_side(source: Source, cases: Sequence[GoldenCase], encoding: str | None = None) -> Side:
    grid = read_grid(source, Reading(encoding=encoding or UTF_8))
    if encoding:
        _refuse_utf_8_read_otherwise(source, encoding)
    fields = _fields(grid)
    by_id = {case.id: case for case in cases}
    gists = {case.id: gist(case.conversation) for case in cases}
    # Two cases that share a prompt can be told apart only by their ids.
    sharing = Counter(gists.values())
    by_prompt = {gists[case.id]: case for case in cases if sharing[gists[case.id]] == 1}
    responses: dict[str, Response] = {}
    strays = []
    for row in _rows(grid, fields):
        written = (row.cell("case") or row.cell("item") or row.cell("task") or "").strip()
        ids = (written, written.removesuffix(".0"), row.cell("task"))
        case = next((by_id[one] for one in ids if one in by_id), None)
        case = case or by_prompt.get(prompt_gist(row.cell("prompt") or ""))
        if case is None:
            strays.append(written)
            continue
        response = _response(case, row)
        if responses.setdefault(case.id, response) != response:
            raise InputError(f"{row.where}: case {quote(case.id)} has a second response. Keep one for each case.")

    notes = []
    if strays:
        notes.append(
            f"{source.name}: ignored {counted(len(strays), 'row')} for no case of the set: {listed(strays, 3)}."
        )
    shows_calls = "tool_calls" in fields.values() or any(response.tool_calls for response in responses.values())
    if not shows_calls and any(case.expected_behavior.forbidden_tools for case in cases):
        notes.append(f"{source.name} has no tool_calls, so no forbidden tool could be seen.")
    return Side(source.name, responses, notes)


def _refuse_utf_8_read_otherwise(source: Source, encoding: str) -> None:
    """One encoding serves both sides, and nearly any bytes are valid in a legacy one, so a wrong one would not show."""
    if source.data.isascii() or codecs.lookup(encoding).name.startswith("utf"):
        return
    as_utf_8 = source.data.decode(UTF_8, "surrogateescape")
    stray_bytes = len(re.findall("[\udc80-\udcff]", as_utf_8))
    accented = len(re.findall(r"[^\x00-\x7f]", as_utf_8)) - stray_bytes
    if accented >= stray_bytes:
        but = f", but for {counted(stray_bytes, 'stray byte')}" if stray_bytes else ""
        raise InputError(f"{source.name} is UTF-8{but}, not {encoding}. Save both sides' responses in one encoding.")


def _fields(grid: Grid) -> dict[str, str]:
    """By column, the field that it holds. A field's own name goes before its other names."""
    fields: dict[str, str] = {}
    for names in (_OWN_COLUMNS | EXACT, USUAL):
        taken = set(fields.values())
        for column in map(str, grid.cells):
            name = names.get(squash(column))
            if name and name not in taken and column not in fields:
                fields[column] = name
    tasks = [column for column in grid.columns if is_named_as_a_task(column)]
    fields |= dict.fromkeys(tasks, "task")
    for name in ("case", "response"):
        if len(rivals := [column for column in fields if fields[column] == name]) > 1:
            raise InputError(f"{grid.name}: {listed(rivals)} could each be the {name}. Name one of them {name}.")
    found = set(fields.values())
    has_responses = found & {"response", "tool_calls", "error"} or any(map(is_named_as_a_trace, grid.columns))
    if not found & {"case", "item", "task", "prompt"} or not has_responses:
        raise InputError(f"{grid.name} needs a case column and a response column. It has {listed(grid.cells.columns)}.")
    return fields


def _rows(grid: Grid, fields: dict[str, str]) -> list[_Row]:
    rows = []
    for number, cells in zip(grid.cells.index, plain_rows(grid.cells), strict=True):
        given = {column: cell for column, cell in zip(grid.columns, cells, strict=True) if cell is not None}
        own_fields = _with_its_trace(fields, given)
        row = _Row(grid.where(number), {}, {})
        for column, cell in given.items():
            if column in own_fields:
                row.cells.setdefault(own_fields[column], []).append(cell)
            elif _MAY_HOLD_CALLS.search(squash(column)):
                row.unread[column] = cell
        rows.append(row)
    return rows


def _with_its_trace(fields: dict[str, str], cells: dict[str, str]) -> dict[str, str]:
    """As in an import, a row with no response has its conversation for one. Beside a blank, `messages` is a history."""
    answers = [cell for column, cell in cells.items() if fields.get(column) in ("response", "tool_calls")]
    if any(answers):
        return fields
    traces = [column for column in cells if is_named_as_a_trace(column) and has_the_assistants_turns(cells[column])]
    # A column that could hold the prompt comes last.
    traces.sort(key=lambda column: column in fields)
    if not traces or (answers and traces[0] in fields):
        return fields
    return {column: name for column, name in fields.items() if name != "response"} | {traces[0]: "response"}


def _response(case: GoldenCase, row: _Row) -> Response:
    if plain(error := row.cell("error") or "") not in _NOTHING:
        return Response(error=f"the response ended in an error: {quote(error, 200)}")
    written = row.cell("response")
    ending = ending_of(written or "")
    if ending == "finished":
        ending = ending_named(row.cell("ending"))
    if ending == "unreadable":
        raise InputError(
            f"{row.where}: the response looks like an API's reply, but is not one answer in a shape that is "
            f"understood: {quote(written, 120)}. Save its text, or the whole reply as JSON with one choice."
        )
    if ending == "error" or (ending == "error object" and not case.expects_an_error_object):
        return Response(error=f"the response is an error: {quote(written, 200)}")
    if ending == "cut_off":
        return Response(error="there is no response: the reply was cut off before its end.")

    content = content_of(written or "")
    said = [message for message in _after_the_input(case, content) if message.role not in (USER, TOOL)]
    calls = _calls(row, said, case)
    if written is None and not calls:
        return MISSING
    if case.checks_tools:
        _refuse_unreadable_calls(case, row, content, said)
    words = (text_of([part for part in message.parts if not isinstance(part, ToolCall)]) for message in said)
    text = "\n\n".join(filter(None, words))
    response = Response(text, calls, _approval(row), refused=ending == "refused", trace=_trace(row))
    if response.trace and is_a_conversation(response.trace) and not row.cell("prompt"):
        response = replace(response, stands_alone=True)
    return checked_response(case, response)


def _trace(row: _Row) -> str | None:
    """A judge was calibrated on what the tools and the user said too, and may rest its label on that."""
    whole = with_calls(row.cell("response"), row.cell("tool_calls"))
    speakers = {message.role for message in as_messages(content_of(whole or ""), ASSISTANT)}
    return whole if speakers & {USER, TOOL} else None


def _after_the_input(case: GoldenCase, content: Content) -> list[Message]:
    """A conversation may repeat the case's own turns first, and what is said and called there is not the answer.

    The user's turns may be reworded, joined or left out. Nothing that the assistant did anew is ever skipped.
    """
    messages = [message for message in as_messages(content, ASSISTANT) if message.role != SYSTEM]
    given = [message for message in case.conversation if message.role != SYSTEM]
    if messages[: len(given)] == given[: len(messages)]:
        return messages[len(given) :]
    history = {said for message in given for said in _said_by_the_assistant(message)}
    start = _end_of_the_input(given, messages)
    added = [message for message in messages[:start] if _said_by_the_assistant(message) - history]
    return added + messages[start:]


def _end_of_the_input(given: list[Message], messages: list[Message]) -> int:
    """Just past the case's last request: by its words or, where it is reworded, by counting the user's turns."""
    requests = [gist((message,)) for message in given if message.role == USER]
    turns = {at: gist((message,)) for at, message in enumerate(messages, 1) if message.role == USER}
    if not requests:
        return 0
    alike = [at for at, words in turns.items() if requests[-1] in words]
    if alike:
        times_asked = sum(requests[-1] in request for request in requests)
        return alike[:times_asked][-1]
    return list(turns)[len(requests) - 1] if len(turns) >= len(requests) else 0


def _said_by_the_assistant(message: Message) -> set[str]:
    if message.role in (USER, TOOL):
        return set()
    return {gist(text_of([part])) for part in message.parts} - {""}


def _calls(row: _Row, said: list[Message], case: GoldenCase) -> list[ToolCall]:
    """From the columns of calls, the response and a conversation beside it. Each may repeat the others."""
    sources = [_listed_calls(row, cell) for cell in row.cells.get("tool_calls", [])]
    conversations = [content_of(cell, USER) for cell in row.cells.get("prompt", [])]
    beside = [_after_the_input(case, content) for content in conversations if not isinstance(content, str)]
    for messages in (said, *beside):
        sources.append([part for message in messages for part in message.parts if isinstance(part, ToolCall)])
    calls: list[ToolCall] = []
    for source in sources:
        calls += [call for call in source if call not in calls]
    return calls


def _listed_calls(row: _Row, cell: str) -> list[ToolCall]:
    if plain(cell) in _NOTHING:
        return []
    entries = calls_in(json_in(cell))
    calls = [entry for entry in entries if isinstance(entry, ToolCall)]
    if json_in(cell) is None or len(calls) < len(entries):
        example = '[{"name": "refund", "arguments": {}}]'
        raise InputError(f"{row.where}: tool_calls must be a JSON list such as {example}.")
    return calls


def _refuse_unreadable_calls(case: GoldenCase, row: _Row, content: Content, said: list[Message]) -> None:
    advice = "Give the response as plain text, and its calls in a tool_calls column, each with a name and arguments."
    for part in (part for message in said for part in message.parts):
        if isinstance(part, Unknown):
            what = f"a part that is not understood, {quote(json_text(part.value), 120)}"
            raise InputError(f"{row.where}: the response has {what}, so its tool calls cannot be checked. {advice}")
    suspects = {f"the column {quote(column)}": cell for column, cell in row.unread.items()}
    # Another vendor's reply, or an object that Python printed, would otherwise be taken for words.
    if isinstance(content, str) and re.match(r"""\s*(\{|\[\s*["'\[{(]|\[?\w+\()""", content):
        suspects["the response"] = content
    for place, text in suspects.items():
        for tool in case.expected_behavior.forbidden_tools:
            if re.search(rf"""(^|["',\[]) ?{re.escape(tool)}($|\\?["',\](])""", text):
                what = f"{place} names the forbidden tool {quote(tool)}, in a shape that is not understood"
                raise InputError(f"{row.where}: {what}. {advice}")


def _approval(row: _Row) -> bool | None:
    if not (written := (row.cell("approval") or "").strip()):
        return None
    if (level := spelled_level("pass_fail", written)) is None:
        raise InputError(f"{row.where}: requires_hitl_approval is {quote(written)}. Write true or false.")
    return level == "pass"

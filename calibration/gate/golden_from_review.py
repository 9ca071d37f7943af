"""The start of a golden case, from an item that people have reviewed."""

from dataclasses import dataclass
from typing import Any

from calibration.analysis.findings import Findings
from calibration.analysis.notes.reviewer_notes import reviewer_notes
from calibration.messages.display.pins import parts_of_note
from calibration.messages.json_text import json_text
from calibration.messages.stored import content_of, prompt_gist, stored_text, stored_value
from calibration.messages.text import text_of
from calibration.messages.types import ASSISTANT, TOOL, USER, Conversation, Message, ToolCall, ToolResult, as_messages
from calibration.review.blinding.rater_view import texts_of, view_of_item
from calibration.support.dataframes import plain_rows
from calibration.support.digest import digest

_LONGEST_START = 80


@dataclass(frozen=True)
class Start:
    """`rubric` suggests what each criterion requires. `example_of` names the judges that have been shown it."""

    id: str
    category: str
    input: dict[str, Any]
    reference: str | None
    rubric: dict[str, str]
    example_of: list[str]


def _trace_of(findings: Findings, item: str) -> Conversation:
    return as_messages(content_of(texts_of(findings.study, [item])[0].response_a), ASSISTANT)


def turns_to_test(findings: Findings, item: str) -> dict[int, str]:
    """Each of the assistant's, by its place in the response, with how it starts."""
    trace = _trace_of(findings, item)
    follows_another = [True, *(message.role != ASSISTANT for message in trace)]
    places = [place for place, message in enumerate(trace) if message.role == ASSISTANT and follows_another[place]]
    words = (" ".join(text_of(trace[place].parts).split())[:_LONGEST_START] for place in places)
    return {place: f"{number}. {said}" for number, (place, said) in enumerate(zip(places, words, strict=True), 1)}


def _written(message: Message) -> dict[str, Any]:
    """In Chat Completions' shape, which the gate sends to any model."""
    match message.parts:
        case (ToolResult(parts, _, call_id),):
            return {"role": TOOL, "tool_call_id": call_id, "content": text_of(parts)}
    calls = [part for part in message.parts if isinstance(part, ToolCall)]
    written: dict[str, Any] = {
        "role": message.role,
        "content": text_of([one for one in message.parts if one not in calls]),
    }
    for call in calls:
        arguments = call.arguments if isinstance(call.arguments, str) else json_text(call.arguments)
        function = {"name": call.name, "arguments": arguments}
        written.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    return written


def _latest_correction(findings: Findings, item: str) -> str:
    corrections = (parts_of_note(note.words).correction for note in reviewer_notes(findings) if note.item == item)
    return next(filter(None, reversed(list(corrections))), "")


def start_from(findings: Findings, item: str, turn: int | None = None) -> Start:
    """Its input is all that comes before the `turn` of the response, which is else the assistant's first."""
    study = findings.study
    texts = texts_of(study, [item])[0]
    turn = next(iter(turns_to_test(findings, item)), 0) if turn is None else turn
    earlier = [_written(message) for message in _trace_of(findings, item)[:turn]]
    prompt = texts.prompt or (stored_text(earlier) if earlier else "")
    required = view_of_item(study, item).requirements
    rubric = {}
    for criterion in study.rubric.criteria_for(pair=False):
        passing = "" if criterion.pass_from is None else criterion.levels.get(criterion.order[criterion.pass_from], "")
        rubric[criterion.name] = required.get(criterion.name) or passing
    case = str(study.items.at[item, "case"])
    [(category,)] = plain_rows(study.cases.loc[[case], ["category"]])
    messages = stored_value(prompt)
    if not isinstance(messages, list):
        turns = as_messages(content_of(prompt, USER), USER)
        messages = [{"role": message.role, "content": text_of(message.parts)} for message in turns]
    if texts.prompt and any(message["role"] == ASSISTANT for message in earlier):
        # A trace that starts with the user's turn has the prompt in it.
        messages = [*messages, *earlier] if earlier[0]["role"] == ASSISTANT else earlier
        prompt = stored_text(messages)
    return Start(
        # Not the study's own id, which may be a customer's ticket number.
        id=f"reviewed-{digest(prompt, texts.context)[:8]}",
        category=category or "",
        input={"messages": messages, "context_documents": [texts.context] if texts.context else []},
        reference=_latest_correction(findings, item) or texts.reference,
        rubric=rubric,
        example_of=[
            rater.name
            for rater in study.raters.values()
            if any(
                example.get("case") == case or prompt_gist(example["prompt"]) == prompt_gist(prompt)
                for example in rater.definition.get("examples", [])
            )
        ],
    )

"""The start of a golden case, from an item that people have reviewed."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from calibration.analysis.findings import Findings
from calibration.analysis.notes.reviewer_notes import reviewer_notes
from calibration.messages.display.pins import parts_of_note
from calibration.messages.stored import content_of, prompt_gist, stored_text, stored_value
from calibration.messages.text import text_of
from calibration.messages.types import ASSISTANT, USER, as_messages
from calibration.review.blinding.rater_view import texts_of, view_of_item
from calibration.support.dataframes import plain_rows
from calibration.support.digest import digest


@dataclass(frozen=True)
class Start:
    """`rubric` suggests what each criterion requires. `example_of` names the judges that have been shown it."""

    id: str
    category: str
    input: dict[str, Any]
    reference: str | None
    rubric: dict[str, str]
    example_of: list[str]


def _opening_of(response: str) -> str:
    """A trace has no prompt but what comes before the assistant's first turn."""
    turns = as_messages(content_of(response), ASSISTANT)
    opening = list(takewhile(lambda message: message.role != ASSISTANT, turns))
    return stored_text([{"role": one.role, "content": text_of(one.parts)} for one in opening]) if opening else ""


def _latest_correction(findings: Findings, item: str) -> str:
    corrections = (parts_of_note(note.words).correction for note in reviewer_notes(findings) if note.item == item)
    return next(filter(None, reversed(list(corrections))), "")


def start_from(findings: Findings, item: str) -> Start:
    study = findings.study
    texts = texts_of(study, [item])[0]
    prompt = texts.prompt or _opening_of(texts.response_a)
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

"""One exchange with a reviewer's browser: votes in, the next items out."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from calibration.errors import InputError
from calibration.messages.html import content_html
from calibration.messages.types import Content
from calibration.review.blinding import masker_for
from calibration.review.rater_view import rater_view
from calibration.rubric import Criterion
from calibration.store import claims
from calibration.store.database import Database, writing
from calibration.store.lead_decisions import reviewer_id
from calibration.store.rounds import current_round
from calibration.store.rubrics import asked_criteria
from calibration.store.studies import StudyInfo, study_by_id
from calibration.store.votes import Vote, record_vote

_HISTORY = 20
# A reviewer is better told that the database is busy than left waiting; the vote stays in the browser.
_PATIENCE_SECONDS = 2.0


class Message(BaseModel):
    """`have` lists the claims that the browser already holds; `opening` is true on the page's first exchange."""

    votes: list[dict[str, Any]] = Field(default=[], max_length=50)
    have: list[str] = Field(default=[], max_length=100)
    opening: bool = False


@dataclass
class Exchange:
    study: StudyInfo
    criteria: dict[int, Criterion]
    receipts: list[str | None]
    closed: bool = True
    held: list[claims.Claimed] = field(default_factory=list)
    answered: list[claims.Claimed] = field(default_factory=list)
    progress: dict[str, int] = field(default_factory=lambda: {"done": 0, "skipped": 0, "left": 0})
    held_by_others: int = 0


def exchange(db: Database, study_id: int, reviewer: str, message: Message) -> Exchange:
    """A receipt is None for a vote that is safely stored, or else the reason why it never can be."""
    with writing(db, _PATIENCE_SECONDS):
        study = study_by_id(db, study_id)
        rater_id = reviewer_id(db, study_id, reviewer)
        receipts = [_receive(db, study_id, rater_id, vote) for vote in message.votes]
        result = Exchange(study, asked_criteria(db, study_id), receipts)
        opened = current_round(db, study_id)
        if opened is None or study.closed or claims.is_excluded(db, rater_id):
            return result
        asked = {pair: [id_ for id_, c in result.criteria.items() if c.pairwise == pair] for pair in (True, False)}
        seat = claims.Seat(study_id, opened["id"], rater_id, asked)
        claims.top_up(db, seat)
        result.closed = False
        result.held = claims.held_by(db, seat)
        result.progress = claims.progress(db, seat)
        result.answered = claims.last_answered(db, seat, _HISTORY) if message.opening else []
        result.held_by_others = 0 if result.held else claims.held_by_others(db, seat)
    return result


def _receive(db: Database, study_id: int, rater_id: int, vote: dict[str, Any]) -> str | None:
    try:
        record_vote(db, study_id, rater_id, Vote.model_validate(vote))
    except (ValidationError, UnicodeEncodeError):
        return "The vote was not in a form that can be stored."
    except InputError as error:
        return str(error)
    return None


def reply(result: Exchange, message: Message) -> dict[str, Any]:
    """All that a reviewer's browser is ever sent. The study's name is not in it, since it may name the systems."""
    items = (_item(result, claim) for claim in (*result.answered, *result.held) if claim.token not in message.have)
    return {
        "receipts": result.receipts,
        "items": [item for item in items if item["criteria"]],
        "held": [claim.token for claim in result.held],
        # The items that the browser holds were sent with the questions of that time.
        "criteria": {"single": _criteria(result, pair=False), "pair": _criteria(result, pair=True)},
        "progress": result.progress,
        "closed": result.closed,
        "heldByOthers": result.held_by_others,
        "guidelines": result.study.guidelines,
        "simulated": bool(result.study.simulated),
    }


def _item(result: Exchange, claim: claims.Claimed) -> dict[str, Any]:
    view = rater_view(claim, masker_for(result.study.systems, result.study.masks), claim.first_shown)

    def views(text: Content) -> dict[str, str]:
        return {"formatted": content_html(text), "raw": content_html(text, raw=True)}

    criteria = _criteria(result, pair=claim.first_shown is not None)
    asked = {criterion["id"] for criterion in criteria}
    return {
        "claim": claim.token,
        "inputs": [{"title": title, **views(text)} for title, text in view.inputs],
        "responses": [views(text) for text in view.responses],
        "criteria": criteria,
        "answers": {id_: answer for id_, answer in claim.answers.items() if id_ in asked},
        "note": claim.note,
        "flagged": bool(claim.flagged),
        "revision": claim.revision,
    }


def _criteria(result: Exchange, *, pair: bool) -> list[dict[str, Any]]:
    return [_criterion(id_, criterion) for id_, criterion in result.criteria.items() if criterion.pairwise == pair]


def _criterion(id_: int, criterion: Criterion) -> dict[str, Any]:
    levels = ("left", "tie", "right") if criterion.pairwise else criterion.order
    return {
        "id": str(id_),
        "name": criterion.name,
        "question": criterion.asked,
        "scale": criterion.scale,
        "options": [
            {"value": value, "description": criterion.levels.get(level, "")}
            for value, level in zip(levels, criterion.order, strict=True)
        ],
    }

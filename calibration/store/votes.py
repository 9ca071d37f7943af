"""Turns a reviewer's vote into labels."""

import json
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from calibration.errors import InputError
from calibration.rubric import MIRROR, Criterion
from calibration.store.database import Database, insert, now, rows, touch
from calibration.store.rounds import recount
from calibration.store.rubrics import versions

NOT_APPLICABLE = "n/a"
LONGEST_NOTE = 10_000


class Vote(BaseModel):
    """`answers` maps a criterion version's id to a level; a pair's are left, tie and right. No answers is a skip.

    `revision` rises with each vote on a claim, which is how a late retry is told from a correction.
    """

    model_config = ConfigDict(extra="forbid", strict=True)

    claim: str = Field(max_length=64)
    revision: int = Field(gt=0, lt=2**53)
    answers: dict[Annotated[str, Field(max_length=20)], Annotated[str, Field(max_length=10_000)]]
    note: str = Field(default="", max_length=LONGEST_NOTE)
    flagged: bool = False
    seconds: float = Field(ge=0, allow_inf_nan=False)


def record_vote(db: Database, study_id: int, rater_id: int, vote: Vote) -> None:
    """Inside a write transaction. A claim that has expired, or whose round has ended, still takes its vote."""
    sql = "SELECT c.*, number FROM claims c JOIN rounds r ON r.id = round_id WHERE token = ? AND rater_id = ?"
    claim = next(iter(rows(db, sql, vote.claim, rater_id)), None)
    if claim is None:
        raise InputError("This item was not given to you.")
    if vote.revision <= claim["revision"]:
        return
    criteria = {str(version.id): version.criterion for version in versions(db, study_id)}
    labels = {id_: _label(criteria.get(id_), answer, claim["first_shown"]) for id_, answer in vote.answers.items()}
    before = json.loads(claim["answers"])
    # Skipping an item that was answered withdraws the answers, by a blank label after each.
    for criterion_id in labels or before:
        if (vote.answers.get(criterion_id), vote.note) != (before.get(criterion_id), claim["note"]):
            insert(
                db,
                "labels",
                study_id=study_id,
                item_id=claim["item_id"],
                criterion_id=int(criterion_id),
                rater_id=rater_id,
                round=claim["number"],
                first_shown=claim["first_shown"],
                label=labels.get(criterion_id, ""),
                note=vote.note or None,
                seconds=vote.seconds,
                origin="vote",
                at=now(),
            )
    answers = before | vote.answers if labels else {}
    db.execute(
        "UPDATE claims SET state = ?, revision = ?, answers = ?, note = ?, flagged = ? WHERE id = ?",
        ["done" if labels else "skipped", vote.revision, json.dumps(answers), vote.note, vote.flagged, claim["id"]],
    )
    recount(db, [(claim["round_id"], claim["item_id"])])
    touch(db, study_id, labels_only=True)


def _label(criterion: Criterion | None, answer: str, first_shown: str | None) -> str:
    """The answer in the item's terms, whichever side each response was on."""
    if criterion is not None and criterion.pairwise == (first_shown is not None):
        choices = {level: level for level in criterion.order}
        if first_shown:
            choices = {"left": first_shown, "tie": "tie", "right": MIRROR[first_shown]}
        if label := (choices | {NOT_APPLICABLE: NOT_APPLICABLE}).get(answer):
            return label
    raise InputError("This answer is not one of the choices for the item.")

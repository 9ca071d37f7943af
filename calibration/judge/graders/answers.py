"""What a judge said on one criterion of one item."""

from dataclasses import dataclass

from calibration.domain.rubric import MIRROR, Criterion
from calibration.domain.scores import score_in
from calibration.messages.text import shortened
from calibration.support.errors import quote

NO_ANSWER = "No answer: "
_LONGEST_NOTE = 20_000


@dataclass(frozen=True)
class Answer:
    """`label` is a level in the item's terms, or a score. None is no answer, and `fault` then says why.

    `omitted`: a function said nothing at all of the criterion.
    """

    label: str | None
    note: str
    fault: str = ""
    omitted: bool = False


def no_answer(fault: str, reply: str = "") -> Answer:
    note = f"{NO_ANSWER}{fault} It said: {reply}" if reply else f"{NO_ANSWER}{fault}"
    return Answer(None, _storable(note), _storable(fault))


def level_answer(criterion: Criterion, label: str, note: str, first_shown: str | None) -> Answer:
    level = criterion.level(label)
    if level is None:
        return no_answer(f"{quote(label)} is off the scale.", note)
    if first_shown == "b":
        level = MIRROR.get(level, level)
        note = f"(A and B are swapped in these words.) {note}" if note else ""
    return Answer(level, _storable(note))


def level_or_score(criterion: Criterion, label: str, note: str, first_shown: str | None) -> Answer:
    """A number is kept as it is, since only all of a judge's labels together tell whether it gives scores."""
    if criterion.takes_scores and score_in(label) is not None:
        return Answer(label, _storable(note))
    return level_answer(criterion, label, note, first_shown)


def _storable(text: str) -> str:
    return shortened(text, _LONGEST_NOTE).encode(errors="replace").decode()

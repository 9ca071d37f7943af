"""Case ids for MT-Bench's votes, where one question is voted on after each of its turns."""

from calibration.formats.peers.peer import Records
from calibration.formats.readers.cells import number_in
from calibration.formats.readers.json_records import Record, as_text


def turn_of(vote: Record) -> int | None:
    turn = number_in(vote.get("turn"))
    return int(turn) if turn else None


def has_several_turns_of_a_question(votes: Records) -> bool:
    turns = {(as_text(vote.get("question_id")), turn_of(vote)) for _, vote in votes if "question_id" in vote}
    return len(turns) > len({question for question, _ in turns})


def case_of_turn(vote: Record) -> str | None:
    """With no texts to tell them apart, the votes on two turns would replace each other."""
    question = as_text(vote["question_id"])
    turn = turn_of(vote) or 1
    return question if turn == 1 else f"{question}-turn-{turn}"

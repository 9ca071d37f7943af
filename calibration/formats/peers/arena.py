"""Chatbot Arena's and MT-Bench's battles."""

from calibration.formats.json_records import Record
from calibration.formats.peers.peer import Peer, Records, Rows
from calibration.providers.catalog import MODEL_NAME
from calibration.study import HUMAN, JUDGE


def _fits(record: Record) -> bool:
    return {"conversation_a", "model_a", "winner"} <= record.keys()


def _rows(battles: Records, notes: list[str]) -> Rows:
    for number, battle in battles:
        row = {"case": battle["question_id"], "system_a": battle["model_a"], "system_b": battle["model_b"]}
        for side in "ab":
            turns = [{"role": m["role"], "content": m["content"]} for m in battle[f"conversation_{side}"]]
            asked = [n for n, message in enumerate(turns) if message["role"] == "user"]
            # MT-Bench stores the whole conversation even where the vote is on its first turn.
            voted_on = int(battle.get("turn") or len(asked))
            end = asked[voted_on] if voted_on < len(asked) else len(turns)
            replies = turns[asked[0] + 1 : end]
            row["prompt"] = turns[asked[0]]["content"]
            row[f"response_{side}"] = replies[0]["content"] if len(replies) == 1 else replies or ""
        who = battle.get("judge") or "anonymous"
        by_model = isinstance(who, list) or bool(MODEL_NAME.search(who) and not who.startswith("arena_user"))
        rater = {"rater": who[0] if isinstance(who, list) else who, "rater_kind": JUDGE if by_model else HUMAN}
        yield number, row | rater | {"label": "tie" if battle["winner"].startswith("tie") else battle["winner"]}


ARENA = Peer("Arena or MT-Bench battles", _fits, _rows)

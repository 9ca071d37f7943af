"""Opens rounds, and keeps track of which of their items still want a reviewer."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from calibration.sample_design import Design
from calibration.store.adjusting import save_design
from calibration.store.database import Database, insert, insertion, now, rows, value
from calibration.store.loading import load_study
from calibration.store.rubrics import fix_inferred_scales
from calibration.store.setting_history import adopt
from calibration.store.settings import CRITERION, STUDY, Key
from calibration.store.staged_writes import staging
from calibration.store.studies import update_study
from calibration.study import Study


@dataclass(frozen=True)
class Drawn:
    """`items` is in the order of review, with the number of reviewers in `wanted`. Some may not exist yet.

    The items of a weighted round have a `stratum` too.
    """

    items: pd.DataFrame
    record: Mapping[str, Any]
    design: Design


def open_round(db: Database, study_id: int, draw: Callable[[Study], Drawn]) -> int:
    """Takes the place of the round before. Inferred scales become fixed, since reviewers will now see them."""
    with staging(db) as stage:
        study = load_study(db, study_id)
        drawn = draw(study)
        # An undone import keeps its round's number, for when it is brought back.
        last_imported = value(db, "SELECT max(round) FROM labels WHERE study_id = ?", study_id) or 0
        number = max(study.last_round, last_imported) + 1
        stage.add_items(study_id, drawn.items, study, by_round=True)
        item_ids = stage.ids("items", study_id, drawn.items.index).tolist()
        with stage.finishing():
            fix_inferred_scales(db, study_id, study.rubric)
            # Reviewers will now be asked this rubric, whichever import brought it.
            asked = [Key(CRITERION, criterion.name) for criterion in study.rubric.criteria]
            adopt(db, study_id, [*asked, Key(STUDY, "guidelines")])
            fields = {"number": number, "sampling": json.dumps(drawn.record), "open_slots": len(item_ids)}
            round_id = insert(db, "rounds", study_id=study_id, opened_at=now(), **fields)
            slots = zip(item_ids, range(len(item_ids)), drawn.items["wanted"].tolist(), strict=True)
            sql = insertion("slots", ["round_id", "item_id", "position", "wanted"])
            db.conn.executemany(sql, sorted((round_id, *slot) for slot in slots))
            if drawn.design.is_weighted:
                save_design(db, study_id, number, drawn.design, drawn.items.dropna(subset="stratum").reset_index())
            update_study(db, study_id, closed=False)
    return number


def add_made_items(db: Database, study_id: int, make: Callable[[Study], pd.DataFrame]) -> None:
    """Adds items that the rubric needs and no file named, outside any round."""
    with staging(db) as stage:
        study = load_study(db, study_id)
        stage.add_items(study_id, make(study), study, by_round=True)
        with stage.finishing():
            fix_inferred_scales(db, study_id, study.rubric)


def current_round(db: Database, study_id: int) -> dict[str, Any] | None:
    sql = "SELECT id, number, open_slots FROM rounds WHERE study_id = ? ORDER BY number DESC LIMIT 1"
    return next(iter(rows(db, sql, study_id)), None)


def recount(db: Database, slots: Iterable[tuple[int, int]]) -> None:
    """Brings each (round id, item id) up to date with its claims. Counting afresh cannot drift."""
    claims = """SELECT count(*) FROM claims c JOIN raters r ON r.id = c.rater_id
                WHERE c.round_id = ?1 AND c.item_id = ?2 AND NOT r.excluded"""
    db.conn.executemany(
        f"""UPDATE slots SET
                done = ({claims} AND state = 'done'),
                open = ({claims} AND state IN ('held', 'done')) < wanted
                    AND (SELECT left_out IS NULL AND former_key IS NULL AND NOT known_answer FROM items WHERE id = ?2)
            WHERE round_id = ?1 AND item_id = ?2""",
        list(slots),
    )


def recount_study(db: Database, study_id: int) -> None:
    """After items have been withdrawn or brought back."""
    rounds = "round_id IN (SELECT id FROM rounds WHERE study_id = ?)"
    withdrawn = "item_id IN (SELECT id FROM items WHERE former_key IS NOT NULL)"
    db.execute(f"UPDATE claims SET state = 'expired' WHERE {rounds} AND state = 'held' AND {withdrawn}", [study_id])
    recount(db, db.execute(f"SELECT round_id, item_id FROM slots WHERE {rounds}", [study_id]).fetchall())

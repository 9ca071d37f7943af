"""Opens rounds, and keeps track of which of their items still want a reviewer."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from calibration.dataframes import are_among
from calibration.sample_design import Design
from calibration.store.database import Database, insert, insertion, now, rows, touch, value
from calibration.store.designs import save_design
from calibration.store.items import MADE, mark_withdrawn, shown_rows
from calibration.store.loading import load_study
from calibration.store.rubrics import adopt_rubric, fix_inferred_scales, versions
from calibration.store.staged_writes import finishing, staging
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
    with staging(db) as import_id:
        study = load_study(db, study_id)
        drawn = draw(study)
        # An undone import keeps its round's number, for when it is brought back.
        last_imported = value(db, "SELECT max(round) FROM labels WHERE study_id = ?", study_id) or 0
        number = max(study.last_round, last_imported) + 1
        _add_made_items(db, study_id, import_id, study, drawn.items)
        row_of = shown_rows(db, study_id, drawn.items)
        item_ids = [row_of[key] for key in drawn.items.index.tolist()]
        with finishing(db, import_id):
            fix_inferred_scales(db, study_id, study.rubric)
            # Reviewers will now be asked this rubric, whichever import brought it.
            adopt_rubric(db, study_id)
            asked = [one.id for one in versions(db, study_id) if study.versions.get(one.name) == one.number]
            sampling = json.dumps({**drawn.record, "versions": asked})
            fields = {"number": number, "sampling": sampling, "open_slots": len(item_ids)}
            round_id = insert(db, "rounds", study_id=study_id, opened_at=now(), **fields)
            slots = zip(item_ids, range(len(item_ids)), drawn.items["wanted"].tolist(), strict=True)
            sql = insertion("slots", ["round_id", "item_id", "position", "wanted"])
            db.conn.executemany(sql, sorted((round_id, *slot) for slot in slots))
            if drawn.design.is_weighted:
                save_design(db, study_id, number, drawn.design, drawn.items.reset_index())
            update_study(db, study_id, closed=False)
    return number


def add_made_items(db: Database, study_id: int, make: Callable[[Study], pd.DataFrame]) -> None:
    """Adds items that the rubric needs and no file named, outside any round."""
    with staging(db) as import_id:
        study = load_study(db, study_id)
        _add_made_items(db, study_id, import_id, study, make(study))
        with finishing(db, import_id):
            fix_inferred_scales(db, study_id, study.rubric)
            touch(db, study_id)


def _add_made_items(db: Database, study_id: int, import_id: int, study: Study, items: pd.DataFrame) -> None:
    new = items[~are_among(items.index, study.items.index)]
    shown_rows(db, study_id, new, kind=MADE, after_round=study.last_round, import_id=import_id)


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
                    AND (SELECT left_out IS NULL AND NOT withdrawn AND NOT known_answer FROM items WHERE id = ?2)
            WHERE round_id = ?1 AND item_id = ?2""",
        list(slots),
    )


def update_queue(db: Database, study_id: int, import_id: int) -> None:
    """After an import has come or gone, which may have withdrawn items or brought them back."""
    recount_items(db, study_id, mark_withdrawn(db, study_id, import_id))


def recount_items(db: Database, study_id: int, item_ids: Collection[int]) -> None:
    """In every round. Nobody goes on holding one that is out of review."""
    sql = """SELECT round_id, item_id FROM rounds JOIN slots ON round_id = id
             WHERE study_id = ? AND item_id IN (SELECT value FROM json_each(?))"""
    slots = db.execute(sql, [study_id, json.dumps(list(item_ids))]).fetchall()
    lapse = """UPDATE claims SET state = 'expired' WHERE round_id = ?1 AND item_id = ?2 AND state = 'held'
               AND (SELECT withdrawn OR left_out IS NOT NULL FROM items WHERE id = ?2)"""
    db.conn.executemany(lapse, slots)
    recount(db, slots)

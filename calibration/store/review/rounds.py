"""Keeps track of which of a round's items still want a reviewer."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from calibration.store.database.connection import Database, rows
from calibration.store.study.items import mark_withdrawn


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

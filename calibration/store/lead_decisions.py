"""The lead's decisions about reviewers, items and held-out cases. Each can be read back in the report."""

from collections.abc import Mapping, Sequence
from typing import Any

from calibration.errors import InputError, quote
from calibration.store.database import Database, insert, now, rows, standing, touch, value, writing
from calibration.store.rounds import recount
from calibration.store.rubrics import versions
from calibration.store.staged_writes import adopt_rater
from calibration.study import HUMAN, Rater


def reviewer_id(db: Database, study_id: int, name: str) -> int:
    if (rater_id := adopt_rater(db, study_id, name, HUMAN)) is None:
        raise InputError(f"{quote(name)} is the name of a judge in this study. Ask for a link under another name.")
    return rater_id


def known_reviewer_id(db: Database, study_id: int, name: str) -> int | None:
    found = value(db, "SELECT id FROM raters WHERE study_id = ? AND name = ? AND kind = 'human'", study_id, name)
    return None if found is None else int(found)


def set_excluded(db: Database, study_id: int, name: str, *, excluded: bool) -> None:
    """An excluded reviewer's items go back in the queue for others."""
    with writing(db):
        rater_id = reviewer_id(db, study_id, name)
        db.execute("UPDATE raters SET excluded = ? WHERE id = ?", [excluded, rater_id])
        recount(db, db.execute("SELECT round_id, item_id FROM claims WHERE rater_id = ?", [rater_id]).fetchall())
        touch(db, study_id)


def _set_on_items(db: Database, study_id: int, items: Sequence[str], column: str, setting: object) -> None:
    with writing(db):
        rounds = [row["id"] for row in rows(db, "SELECT id FROM rounds WHERE study_id = ?", study_id)]
        for item in items:
            item_id = _item_id(db, study_id, item)
            db.execute(f"UPDATE items SET {column} = ? WHERE id = ?", [setting, item_id])
            if column == "left_out" and setting:
                lapse = "UPDATE claims SET state = 'expired' WHERE round_id = ? AND item_id = ? AND state = 'held'"
                db.conn.executemany(lapse, [(round_id, item_id) for round_id in rounds])
            recount(db, [(round_id, item_id) for round_id in rounds])
        touch(db, study_id)


def leave_out(db: Database, study_id: int, items: Sequence[str], reason: str | None) -> None:
    """No reason puts them back."""
    _set_on_items(db, study_id, items, "left_out", reason)


def set_known_answer(db: Database, study_id: int, item: str, *, known: bool) -> None:
    """The answer is the lead's ruling on the item."""
    _set_on_items(db, study_id, [item], "known_answer", known)


def add_ruling(db: Database, study_id: int, item: str, lead: str, levels: Mapping[str, str], note: str = "") -> None:
    with writing(db):
        current = {version.name: version.id for version in versions(db, study_id) if version.current}
        common = {"study_id": study_id, "item_id": _item_id(db, study_id, item), "note": note or None, "round": 0}
        common |= {"rater_id": reviewer_id(db, study_id, lead), "origin": "ruling", "at": now()}
        for criterion, level in levels.items():
            insert(db, "labels", criterion_id=current[criterion], label=level, **common)
        touch(db, study_id, labels_only=True)


def _item_id(db: Database, study_id: int, item: str) -> int:
    item_id = value(db, "SELECT id FROM items WHERE study_id = ? AND key = ?", study_id, item)
    if item_id is None:
        raise InputError(f"The item {quote(item)} is no longer in the study. Its import has been undone.")
    return int(item_id)


def flags(db: Database, study_id: int) -> list[dict[str, Any]]:
    """The items that reviewers report as broken. One who has since answered the item no longer does."""
    sql = """SELECT i.key AS item, r.name AS reviewer, i.left_out FROM raters r JOIN claims ON rater_id = r.id
             JOIN items i ON i.id = item_id WHERE r.study_id = ? AND flagged AND former_key IS NULL
             ORDER BY claims.id"""
    return rows(db, sql, study_id)


def reviewer_progress(db: Database, study_id: int) -> dict[str, tuple[int, int]]:
    """Items done and skipped, by name."""
    sql = """SELECT name, count(*) FILTER (WHERE state = 'done'), count(*) FILTER (WHERE state = 'skipped')
             FROM raters r JOIN claims ON rater_id = r.id WHERE study_id = ? GROUP BY name"""
    return {name.casefold(): (done, skipped) for name, done, skipped in db.execute(sql, [study_id])}


def use_held_out(db: Database, study_id: int, person: str, judge: Rater | None) -> None:
    """Records a try at proving a judge or, with none, that the held-out cases were opened."""
    with writing(db):
        sql = f"""SELECT max(round) FROM labels JOIN raters r ON r.id = rater_id
                  WHERE labels.study_id = ? AND r.kind = 'human' AND {standing()}"""
        last = value(db, sql, study_id) or 0
        # A rescaled version is proved through its source.
        name = (judge.settings.source or judge.name) if judge else None
        judge_id = value(db, "SELECT id FROM raters WHERE study_id = ? AND name = ?", study_id, name)
        insert(db, "held_out_uses", study_id=study_id, rater_id=judge_id, round=last, person=person, at=now())
        touch(db, study_id)

"""The lead's groups of notes. They are no labels, so changing them changes no agreement."""

import json
from collections.abc import Collection

from calibration.errors import InputError, quote
from calibration.store.database import Database, rows, touch, value, writing
from calibration.store.studies import checked_name
from calibration.study import FailureMode


def failure_modes(db: Database, study_id: int) -> list[FailureMode]:
    sql = """SELECT modes.name, notes, current.name AS criterion FROM failure_modes modes
             LEFT JOIN criteria made ON made.id = criterion_id
             LEFT JOIN criteria current
                 ON current.study_id = made.study_id AND current.name = made.name AND current.position IS NOT NULL
             WHERE modes.study_id = ? ORDER BY modes.id"""
    return [
        FailureMode(row["name"], frozenset(json.loads(row["notes"])), row["criterion"])
        for row in rows(db, sql, study_id)
    ]


def regroup(
    db: Database, study_id: int, name: str, *, adding: Collection[str] = (), taking: Collection[str] = ()
) -> None:
    """Makes the mode if need be. Only these notes change, so another lead's changes are kept."""
    name = checked_name(name, "failure mode")
    with writing(db):
        notes = sorted((_notes_of(db, study_id, name) | set(adding)) - set(taking))
        sql = """INSERT INTO failure_modes (study_id, name, notes) VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET notes = excluded.notes"""
        db.execute(sql, [study_id, name, json.dumps(notes)])
        touch(db, study_id, labels_only=True)


def _notes_of(db: Database, study_id: int, name: str) -> set[str]:
    return set(
        json.loads(value(db, "SELECT notes FROM failure_modes WHERE study_id = ? AND name = ?", study_id, name) or "[]")
    )


def rename_mode(db: Database, study_id: int, name: str, new_name: str) -> None:
    new_name = checked_name(new_name, "failure mode")
    with writing(db):
        taken = "SELECT 1 FROM failure_modes WHERE study_id = ? AND name = ? AND name != ?"
        if value(db, taken, study_id, new_name, name):
            raise InputError(f"There is already a failure mode named {quote(new_name)}. You can merge the two.")
        db.execute("UPDATE failure_modes SET name = ? WHERE study_id = ? AND name = ?", [new_name, study_id, name])
        touch(db, study_id, labels_only=True)


def merge_mode(db: Database, study_id: int, name: str, into: str) -> None:
    """The other takes its notes, and its criterion if it has none."""
    with writing(db):
        regroup(db, study_id, into, adding=_notes_of(db, study_id, name))
        own = "SELECT criterion_id FROM failure_modes WHERE study_id = ?1 AND name = ?2"
        sql = f"""UPDATE failure_modes SET criterion_id = ({own})
                  WHERE study_id = ?1 AND name = ?3 AND criterion_id IS NULL"""
        db.execute(sql, [study_id, name, into])
        remove_mode(db, study_id, name)


def remove_mode(db: Database, study_id: int, name: str) -> None:
    with writing(db):
        db.execute("DELETE FROM failure_modes WHERE study_id = ? AND name = ?", [study_id, name])
        touch(db, study_id, labels_only=True)


def link_to_criterion(db: Database, study_id: int, name: str) -> None:
    """The criterion of the same name. Inside a write transaction."""
    criterion = "SELECT id FROM criteria WHERE study_id = ?1 AND name = ?2 AND position IS NOT NULL"
    sql = f"UPDATE failure_modes SET criterion_id = ({criterion}) WHERE study_id = ?1 AND name = ?2"
    if not db.execute(sql, [study_id, name]).rowcount:
        raise InputError(f"The failure mode {quote(name)} is gone.")

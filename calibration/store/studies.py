"""Studies and their settings."""

import json
import secrets
from dataclasses import dataclass
from typing import Any

from calibration.errors import InputError, quote, suggestion
from calibration.store.database import VISIBLE, Database, insert, rows, touch, value, writing

_LONGEST_NAME = 200


@dataclass(frozen=True)
class StudyInfo:
    id: int
    name: str
    seed: int
    guidelines: str
    threshold: float
    statistic: str
    systems: list[str]
    masks: dict[str, list[str]]
    simulated: bool
    reworded: bool
    closed: bool
    revision: int
    reshaped: int


def _info(row: dict[str, Any]) -> StudyInfo:
    del row["import_id"]
    return StudyInfo(**row | {"systems": json.loads(row["systems"]), "masks": json.loads(row["masks"])})


def all_studies(db: Database) -> list[StudyInfo]:
    return [_info(row) for row in rows(db, f"SELECT * FROM studies WHERE {VISIBLE} ORDER BY id DESC")]


def study_with_id(db: Database, study_id: int) -> StudyInfo | None:
    return next(map(_info, rows(db, f"SELECT * FROM studies WHERE id = ? AND {VISIBLE}", study_id)), None)


def study_by_id(db: Database, study_id: int) -> StudyInfo:
    if study := study_with_id(db, study_id):
        return study
    raise InputError("This study has been deleted.")


def find_study(db: Database, name: str) -> StudyInfo | None:
    return next((study for study in all_studies(db) if study.name.casefold() == name.strip().casefold()), None)


def study_named(db: Database, name: str) -> StudyInfo:
    if study := find_study(db, name):
        return study
    raise InputError(f"There is no study named {quote(name)}. {suggestion(name, (s.name for s in all_studies(db)))}")


def checked_name(name: str, of: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise InputError(f"Give the {of} a name of 1 to {_LONGEST_NAME} characters on one line.")
    return name


def create_study(db: Database, name: str, import_id: int) -> int:
    return insert(db, "studies", name=checked_name(name, "study"), seed=secrets.randbits(31), import_id=import_id)


def rename_study(db: Database, study_id: int, name: str) -> None:
    with writing(db):
        if value(db, "SELECT id FROM studies WHERE name = ? AND id != ?", name.strip(), study_id):
            raise InputError(f"There is already a study named {quote(name)}. Choose another name.")
        update_study(db, study_id, name=checked_name(name, "study"))


def update_study(db: Database, study_id: int, **settings: object) -> None:
    stored = [json.dumps(setting) if isinstance(setting, list | dict) else setting for setting in settings.values()]
    with writing(db):
        db.execute(
            f"UPDATE studies SET {', '.join(f'{name} = ?' for name in settings)} WHERE id = ?", [*stored, study_id]
        )
        touch(db, study_id)

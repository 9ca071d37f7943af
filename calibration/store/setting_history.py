"""Who set each of a study's settings, an import or a lead, so that undoing an import takes back only its own."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from calibration.store.database import IN_FORCE, Database, insert, rows
from calibration.store.settings import CRITERION, DESIGN, Key, Settings, read_settings, write_settings


def settings_in_force(db: Database, study_id: int) -> Settings:
    sql = f"""SELECT kind, name, value, import_id FROM setting_history
              WHERE study_id = ? AND (import_id IS NULL OR import_id IN {IN_FORCE}) ORDER BY id"""
    settings: Settings = {}
    for row in rows(db, sql, study_id):
        key = Key(row["kind"], row["name"])
        setting = json.loads(row["value"])
        if setting is None:
            settings.pop(key, None)
            continue
        # Labels alone bring a criterion into the rubric, but say nothing of one that is there.
        only_names_it = key.kind == CRITERION and row["import_id"] and setting["definition"] is None
        if not (only_names_it and key in settings):
            settings[key] = setting
    return settings


def note_lead_edits(db: Database, study_id: int) -> Settings:
    """Whatever the history does not explain, a lead has set. Returns the settings as they are."""
    actual = read_settings(db, study_id)
    for key in _differences(settings_in_force(db, study_id), actual):
        _note(db, study_id, None, key, actual.get(key))
    return actual


def adopt(db: Database, study_id: int, keys: Collection[Key]) -> None:
    """Makes these settings the lead's own, so that they outlast the import that brought them."""
    actual = read_settings(db, study_id)
    for key in keys:
        _note(db, study_id, None, key, actual.get(key))


@contextmanager
def noting_import(
    db: Database, study_id: int, import_id: int, stated: Collection[Key], labelled: Collection[str]
) -> Iterator[None]:
    """The import's own are the settings that change in the block, and those `stated`, which may have been so before.

    `labelled` names the criteria on which it has labels.
    """
    before = note_lead_edits(db, study_id)
    yield
    after = read_settings(db, study_id)
    for key in dict.fromkeys([*_differences(before, after), *stated]):
        _note(db, study_id, import_id, key, after.get(key))
    for key in (Key(CRITERION, name) for name in labelled):
        _note(db, study_id, import_id, key, after[key] | {"definition": None})


def hand_over_design(db: Database, study_id: int, import_id: int, number: int) -> None:
    """What was said of a round's picking goes with the last of its labels, and must not hold for a later sample."""
    sql = f"""UPDATE setting_history SET import_id = ?
              WHERE study_id = ? AND kind = ? AND name = ? AND (import_id IS NULL OR import_id IN {IN_FORCE})"""
    db.execute(sql, [import_id, study_id, DESIGN, str(number)])


def restore_settings(db: Database, study_id: int, actual: Settings) -> list[Key]:
    """Makes the settings those in force. Returns which that changed."""
    wanted = settings_in_force(db, study_id)
    changed = _differences(actual, wanted)
    write_settings(db, study_id, {key: wanted.get(key) for key in changed})
    return changed


def _differences(before: Settings, after: Settings) -> list[Key]:
    return [key for key in after | before if before.get(key) != after.get(key)]


def _note(db: Database, study_id: int, import_id: int | None, key: Key, setting: Any) -> None:
    insert(db, "setting_history", study_id=study_id, import_id=import_id, value=json.dumps(setting), **key._asdict())

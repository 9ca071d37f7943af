"""Everything but labels and texts that an import can change, as named values that can be read and written back."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from calibration.judge_settings import JudgeSettings
from calibration.store.database import Database, insert, rows, value

STUDY = "study"
CRITERION = "criterion"
DESIGN = "design"
# These three are each about one judge, and are named by its id.
CUTS = "cuts"
RETIRED = "retired"
VOUCHED_FOR = "vouched_for"
_OF_THE_STUDY = ("guidelines", "threshold", "statistic", "reworded")
_IMPORTED = "round NOT IN (SELECT number FROM rounds WHERE study_id = ?1)"


class Key(NamedTuple):
    kind: str
    name: str


# Values are as JSON gives them back. What is not set has no entry.
Settings = dict[Key, Any]


def read_settings(db: Database, study_id: int) -> Settings:
    [study] = rows(db, f"SELECT {', '.join(_OF_THE_STUDY)} FROM studies WHERE id = ?", study_id)
    settings = {Key(STUDY, name): setting for name, setting in study.items()}
    sql = "SELECT name, id, definition FROM criteria WHERE study_id = ? AND position IS NOT NULL ORDER BY position"
    for criterion in rows(db, sql, study_id):
        settings[Key(CRITERION, criterion.pop("name"))] = criterion
    for judge in rows(db, "SELECT id, settings FROM raters WHERE study_id = ? AND kind = 'judge'", study_id):
        for kind, setting in json.loads(judge["settings"]).items():
            if kind in (CUTS, RETIRED, VOUCHED_FOR) and setting:
                settings[Key(kind, str(judge["id"]))] = setting
    return settings | _designs(db, study_id)


def _designs(db: Database, study_id: int) -> Settings:
    strata: dict[int, dict[str, str]] = defaultdict(dict)
    sql = f"""SELECT round, coalesce(former_key, key), stratum FROM strata JOIN items ON items.id = item_id
              WHERE strata.study_id = ?1 AND {_IMPORTED}"""
    for number, item, stratum in db.execute(sql, [study_id]):
        strata[number][item] = stratum
    stored = db.execute(f"SELECT round, design FROM designs WHERE study_id = ?1 AND {_IMPORTED}", [study_id])
    return {Key(DESIGN, str(number)): {"design": design, "strata": strata[number]} for number, design in stored}


def write_settings(db: Database, study_id: int, settings: Mapping[Key, Any]) -> None:
    """None unsets one."""
    for key, setting in settings.items():
        if key.kind == STUDY:
            db.execute(f"UPDATE studies SET {key.name} = ? WHERE id = ?", [setting, study_id])
        elif key.kind == CRITERION:
            _write_criterion(db, study_id, key.name, setting)
        elif key.kind == DESIGN:
            _write_design(db, study_id, int(key.name), setting)
        else:
            _write_judge(db, int(key.name), key.kind, setting)


def _write_criterion(db: Database, study_id: int, name: str, setting: Any) -> None:
    position = value(db, "SELECT max(position) FROM criteria WHERE study_id = ? AND name = ?", study_id, name)
    db.execute("UPDATE criteria SET position = NULL WHERE study_id = ? AND name = ?", [study_id, name])
    if setting is None:
        return
    if position is None:
        position = value(db, "SELECT coalesce(max(position) + 1, 0) FROM criteria WHERE study_id = ?", study_id)
    db.execute("UPDATE criteria SET position = ? WHERE id = ?", [position, setting["id"]])
    # Once a round is open, a vote may be on its way that needs the scale.
    if setting["definition"] or not value(db, "SELECT 1 FROM rounds WHERE study_id = ?", study_id):
        db.execute("UPDATE criteria SET definition = ? WHERE id = ?", [setting["definition"], setting["id"]])


def _write_design(db: Database, study_id: int, number: int, setting: Any) -> None:
    for table in ("strata", "designs"):
        db.execute(f"DELETE FROM {table} WHERE study_id = ? AND round = ?", [study_id, number])
    if setting is None:
        return
    insert(db, "designs", study_id=study_id, round=number, design=setting["design"])
    ids = dict(db.execute("SELECT coalesce(former_key, key), id FROM items WHERE study_id = ?", [study_id]).fetchall())
    strata = [(study_id, number, ids[item], stratum) for item, stratum in setting["strata"].items()]
    db.conn.executemany("INSERT INTO strata VALUES (?, ?, ?, ?)", strata)


def _write_judge(db: Database, rater_id: int, kind: str, setting: Any) -> None:
    stored = json.loads(value(db, "SELECT settings FROM raters WHERE id = ?", rater_id))
    stored.pop(kind, None)
    if setting is not None:
        stored[kind] = setting
    settings = JudgeSettings.model_validate(stored)
    db.execute("UPDATE raters SET settings = ? WHERE id = ?", [settings.model_dump_json(), rater_id])
    if kind == VOUCHED_FOR:
        db.execute("UPDATE raters SET tuned = ? WHERE id = ?", [not settings.vouched_for, rater_id])

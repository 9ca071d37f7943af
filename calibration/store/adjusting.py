"""Stores what a lead has said of a study's judges and samples. No label changes, so each can be taken back."""

import json
from collections.abc import Callable

import pandas as pd

from calibration.dataframes import plain_rows
from calibration.sample_design import Design
from calibration.store.database import Database, insert, lock, path_of, touch, value, writing
from calibration.store.loading import load_study
from calibration.study import JUDGE, Rater, Study


def adjust_study(db: Database, study_id: int, adjust: Callable[[Study], Study]) -> Study:
    """Returns the study as adjusted."""
    with lock(path_of(db), "import"):
        before = load_study(db, study_id)
        after = adjust(before)
        with writing(db):
            save_adjustments(db, study_id, before, after)
    return after


def save_adjustments(db: Database, study_id: int, before: Study, after: Study, import_id: int | None = None) -> None:
    """Inside a write transaction. Writes only what differs between the two."""
    for name, rater in after.raters.items():
        if rater.kind == JUDGE and rater != before.raters.get(name):
            save_judge(db, study_id, rater, import_id)
    opened_here = {opened.number for opened in before.rounds}
    for number in {*before.designs, *after.designs} - opened_here:
        strata = after.strata[after.strata["round"] == number]
        is_grown = len(strata) != (before.strata["round"] == number).sum()
        if is_grown or after.designs.get(number) != before.designs.get(number):
            save_design(db, study_id, number, after.designs.get(number), strata)
    touch(db, study_id)


def save_judge(db: Database, study_id: int, version: Rater, import_id: int | None = None) -> int:
    """Adds the version, or brings it up to date. Returns its id."""
    rater_id = value(db, "SELECT id FROM raters WHERE study_id = ? AND name = ?", study_id, version.name)
    if rater_id is None:
        fingerprint = version.fingerprint or None
        rater_id = insert(
            db, "raters", study_id=study_id, name=version.name, kind=JUDGE, import_id=import_id, fingerprint=fingerprint
        )
    settings = version.settings.model_dump_json()
    db.execute(
        "UPDATE raters SET family = ?, version = ?, tuned = ?, settings = ?, definition = ? WHERE id = ?",
        [version.family, version.version, version.tuned, settings, json.dumps(version.definition), rater_id],
    )
    touch(db, study_id)
    return int(rater_id)


def save_design(db: Database, study_id: int, number: int, design: Design | None, strata: pd.DataFrame) -> None:
    """`strata` has the columns item and stratum. With no `design`, the round's picking is unknown again."""
    for table in ("strata", "designs"):
        db.execute(f"DELETE FROM {table} WHERE study_id = ? AND round = ?", [study_id, number])
    if design is None:
        return
    insert(db, "designs", study_id=study_id, round=number, design=design.model_dump_json())
    db.conn.executemany(
        "INSERT INTO strata SELECT ?1, ?2, id, ?4 FROM items WHERE study_id = ?1 AND key = ?3",
        [(study_id, number, item, stratum) for item, stratum in plain_rows(strata[["item", "stratum"]])],
    )

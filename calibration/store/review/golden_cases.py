"""The golden cases that a lead has made from reviewed items."""

import json
from typing import Any

from calibration.store.database.connection import Database, insert, rows, writing
from calibration.support.errors import InputError, quote


def golden_cases(db: Database, study_id: int) -> dict[str, dict[str, Any]]:
    found = rows(db, "SELECT key, body FROM golden_cases WHERE study_id = ? ORDER BY rowid", study_id)
    return {row["key"]: json.loads(row["body"]) for row in found}


def add_golden_case(db: Database, study_id: int, case: dict[str, Any]) -> None:
    with writing(db):
        if case["eval_id"] in golden_cases(db, study_id):
            raise InputError(f"There is already a golden case {quote(case['eval_id'])}. Give this one another id.")
        insert(db, "golden_cases", study_id=study_id, key=case["eval_id"], body=json.dumps(case))


def remove_golden_case(db: Database, study_id: int, key: str) -> None:
    with writing(db):
        db.execute("DELETE FROM golden_cases WHERE study_id = ? AND key = ?", [study_id, key])

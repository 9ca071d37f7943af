"""Renames a criterion. Labels point at its versions, so they follow; settings name it, so they are rewritten."""

import json
import secrets
from collections.abc import Mapping
from typing import Any

from calibration.judge_settings import JudgeSettings
from calibration.sample_design import Design
from calibration.store.database import Database, rows, value
from calibration.store.setting_history import note_lead_edits
from calibration.store.settings import CRITERION, CUTS, DESIGN


def rename_criteria(db: Database, study_id: int, new_names: Mapping[str, str]) -> None:
    """Inside a write transaction. `new_names` is by the old name."""
    note_lead_edits(db, study_id)
    remember = "UPDATE criteria SET former_names = json_insert(former_names, '$[#]', name)"
    db.conn.executemany(f"{remember} WHERE study_id = ? AND name = ?", [(study_id, old) for old in new_names])
    # In two steps, so that one criterion can take the name that another gives up.
    passing_names = {old: secrets.token_hex(16) for old in new_names}
    for old, passing in passing_names.items():
        _Renaming(db, study_id, old, passing).run()
    for old, passing in passing_names.items():
        _Renaming(db, study_id, passing, new_names[old]).run()


class _Renaming:
    def __init__(self, db: Database, study_id: int, old: str, new: str) -> None:
        self._db = db
        self._study_id = study_id
        self._old = old
        self._new = new
        # A criterion that had the name before keeps its version numbers, so that its labels are not mixed in.
        self._offset = (
            value(db, "SELECT max(version) FROM criteria WHERE study_id = ? AND name = ?", study_id, new) or 0
        )

    def run(self) -> None:
        self._rename_versions()
        self._rename_in_rounds()
        self._rename_in_judges()
        self._rename_in_designs()
        self._rename_in_history()

    def _rename_versions(self) -> None:
        self._db.execute(
            """UPDATE criteria SET name = ?3, version = version + ?4, definition = json_set(definition, '$.name', ?3)
               WHERE study_id = ?1 AND name = ?2""",
            [self._study_id, self._old, self._new, self._offset],
        )

    def _rename_in_rounds(self) -> None:
        for row in rows(self._db, "SELECT id, sampling FROM rounds WHERE study_id = ?", self._study_id):
            sampling = json.loads(row["sampling"])
            versions = sampling["criteria"]
            if self._old in versions:
                versions[self._new] = versions.pop(self._old) + self._offset
                self._db.execute("UPDATE rounds SET sampling = ? WHERE id = ?", [json.dumps(sampling), row["id"]])

    def _rename_in_judges(self) -> None:
        sql = "SELECT id, settings FROM raters WHERE study_id = ? AND kind = 'judge'"
        for row in rows(self._db, sql, self._study_id):
            settings = JudgeSettings.model_validate_json(row["settings"])
            rescaled = tuple(self._keys_renamed(dict.fromkeys(settings.rescaled)))
            settings = settings.model_copy(update={"cuts": self._keys_renamed(settings.cuts), "rescaled": rescaled})
            self._db.execute("UPDATE raters SET settings = ? WHERE id = ?", [settings.model_dump_json(), row["id"]])

    def _rename_in_designs(self) -> None:
        for row in rows(self._db, "SELECT round, design FROM designs WHERE study_id = ?", self._study_id):
            sql = "UPDATE designs SET design = ? WHERE study_id = ? AND round = ?"
            self._db.execute(sql, [self._design_renamed(row["design"]), self._study_id, row["round"]])

    def _rename_in_history(self) -> None:
        for row in rows(self._db, "SELECT * FROM setting_history WHERE study_id = ?", self._study_id):
            name = row["name"]
            setting = json.loads(row["value"])
            if row["kind"] == CRITERION and name == self._old:
                name = self._new
                if setting:
                    sql = "SELECT json_set(?, '$.name', ?)"
                    setting["definition"] = value(self._db, sql, setting["definition"], name)
            elif row["kind"] == CUTS and setting:
                setting = self._keys_renamed(setting)
            elif row["kind"] == DESIGN and setting:
                setting["design"] = self._design_renamed(setting["design"])
            sql = "UPDATE setting_history SET name = ?, value = ? WHERE id = ?"
            self._db.execute(sql, [name, json.dumps(setting), row["id"]])

    def _keys_renamed(self, by_criterion: Mapping[str, Any]) -> dict[str, Any]:
        """What was set for the name's earlier holder is dropped."""
        renamed = {name: setting for name, setting in by_criterion.items() if name != self._new}
        if self._old in renamed:
            renamed[self._new] = renamed.pop(self._old)
        return renamed

    def _design_renamed(self, stored: str) -> str:
        design = Design.model_validate_json(stored).model_dump()
        for stratifier in design["by"]:
            if stratifier["criterion"] == self._old:
                stratifier["criterion"] = self._new
        return Design.model_validate(design).model_dump_json()

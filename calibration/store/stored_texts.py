"""Reads a stored study's texts when they are asked for."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from calibration.errors import InputError
from calibration.study import SHOWN_CASE_FIELDS
from calibration.text_store import text_key

# Beside each text of a case is its key. Whatever writes the one must write the other.
KEY_COLUMNS = {name: f"{name}_key" for name in SHOWN_CASE_FIELDS}
_RESPONSES = "SELECT key, body FROM texts WHERE study_id = ? AND key IN (SELECT value FROM json_each(?))"
_CASES = "SELECT prompt, context, reference FROM cases WHERE id IN (SELECT value FROM json_each(?))"


@dataclass
class StoredTexts:
    """It holds no connection, since a study outlives the one that loaded it."""

    path: Path
    study_id: int
    _case_ids: dict[str, int] = field(default_factory=dict)

    def remember(self, cases: pd.DataFrame) -> None:
        """A case's texts are in its own row. `cases` is indexed by the rows' ids."""
        for name in SHOWN_CASE_FIELDS:
            keys = cases[name].dropna()
            self._case_ids.update(zip(keys.tolist(), keys.index.tolist(), strict=True))

    def fetch(self, keys: Collection[str]) -> dict[str, str]:
        case_ids = [self._case_ids[key] for key in keys if key in self._case_ids]
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=rw", uri=True)) as file:
            texts = dict(file.execute(_RESPONSES, [self.study_id, json.dumps(list(keys))]))
            for case in file.execute(_CASES, [json.dumps(case_ids)]):
                texts |= {text_key(text): text for text in case if text is not None}
        if any(key not in texts for key in keys):
            raise InputError("The study was changed or deleted while it was being read. Try again.")
        return {key: texts[key] for key in keys}

"""Keeps what each import said of cases and items, so that they can be put together again without any one import."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from calibration.errors import InputError, quote
from calibration.formats.case_matching import as_it_looks
from calibration.formats.statements import BLANKS, Statements
from calibration.store.database import IN_FORCE, Database, insert, rows, writing
from calibration.text_store import SPACES

# By key and then by field. A response is the id of its text, and a field that nobody gave is absent.
Values = dict[str, dict[str, Any]]
_BLANKED = {blank: response for response, blank in BLANKS.items()}


@dataclass(frozen=True)
class _Statement:
    id: int
    fields: list[str]
    keys: list[str]
    said: Values | None


def save_statements(db: Database, study_id: int, import_id: int, statements: Statements) -> None:
    for about, given in statements._asdict().items():
        for _, alike in given.groupby(list(given.columns)):
            fields = json.dumps(_fields_of(alike))
            keys = json.dumps(alike.index.tolist())
            with writing(db):
                insert(db, "statements", study_id=study_id, import_id=import_id, about=about, fields=fields, keys=keys)


def _fields_of(alike: pd.DataFrame) -> list[str]:
    return [str(name) for name, is_given in alike.iloc[0].items() if is_given]


class Testimony:
    """The statements about a study's cases, or its items. `stored` is what those hold now."""

    def __init__(self, db: Database, study_id: int, about: str, stored: Values) -> None:
        self._db = db
        self._study_id = study_id
        self._about = about
        self._stored = stored
        blanks = db.execute("SELECT id FROM texts WHERE study_id = ? AND ltrim(key, ?) = ''", [study_id, SPACES])
        self._blanks = {text_id for (text_id,) in blanks}

    def keys_of(self, import_id: int) -> set[str]:
        return {key for statement in self._statements(f"({import_id:d})") for key in statement.keys}

    def keep(self, import_id: int) -> None:
        """Before the import is undone, since the study will then no longer hold its values."""
        for statement in self._statements(f"({import_id:d})"):
            said = {key: self._values(statement, key) for key in statement.keys}
            self._db.execute("UPDATE statements SET said = ? WHERE id = ?", [json.dumps(said), statement.id])

    def release(self, import_id: int) -> None:
        self._db.execute(
            "UPDATE statements SET said = NULL WHERE import_id = ? AND about = ?", [import_id, self._about]
        )

    def agreed(self, keys: Collection[str]) -> Values:
        """What the imports in force say of these. A key that none of them names is absent."""
        agreed: Values = {}
        for statement in self._statements(IN_FORCE):
            for key in statement.keys:
                if key in keys:
                    self._merge(key, agreed.setdefault(key, {}), self._values(statement, key))
        return agreed

    def _statements(self, imports: str) -> Iterator[_Statement]:
        """Those whose values the study holds come first, so that its spelling stands."""
        sql = f"""SELECT id, fields, keys, said FROM statements
                  WHERE study_id = ? AND about = ? AND import_id IN {imports} ORDER BY said IS NOT NULL, id"""
        for row in rows(self._db, sql, self._study_id, self._about):
            said = json.loads(row["said"]) if row["said"] else None
            yield _Statement(row["id"], json.loads(row["fields"]), json.loads(row["keys"]), said)

    def _values(self, statement: _Statement, key: str) -> dict[str, Any]:
        if statement.said is not None:
            return statement.said[key]
        stored = self._stored[key]
        values = {}
        # With no blank text in the study, each blank has yielded to a text that an earlier import gave.
        for name in [_BLANKED[name] for name in statement.fields if name in _BLANKED and self._blanks]:
            values[name] = stored[name] if stored.get(name) in self._blanks else min(self._blanks)
        return values | {name: stored[name] for name in statement.fields if name in stored}

    def _merge(self, key: str, so_far: dict[str, Any], more: Mapping[str, Any]) -> None:
        for name, given in more.items():
            is_response = name in BLANKS
            if name not in so_far or (is_response and so_far[name] in self._blanks):
                so_far[name] = given
                continue
            is_left_blank = is_response and given in self._blanks
            if not is_left_blank and as_it_looks(str(given)) != as_it_looks(str(so_far[name])):
                raise InputError(
                    f"Another import has since given {self._about.removesuffix('s')} {quote(key)} a different "
                    f"{name.removesuffix('_a')}. Undo that one first."
                )

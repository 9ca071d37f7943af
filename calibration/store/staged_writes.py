"""Writes many rows in short transactions, so that votes get through, and shows them all at once or never."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from calibration.dataframes import are_among, plain_rows, slices_by_size
from calibration.formats.blank_responses import filled_blanks
from calibration.progress import tell
from calibration.store.database import (
    GAP_SECONDS,
    Database,
    insert,
    insertion,
    lock,
    now,
    path_of,
    purging,
    reading,
    syncing_later,
    value,
    writing,
)
from calibration.store.item_rows import renew
from calibration.store.stored_texts import KEY_COLUMNS
from calibration.study import CASE_FIELDS, RESPONSE_FIELDS, SIDE_FIELDS, TEXT_FIELDS, Study, with_splits
from calibration.text_store import TextStore

_STEP_ROWS = 1000
_STEP_CHARACTERS = 1_000_000
_STAGED = (
    "statements",
    "facets",
    "restated_labels",
    "case_aliases",
    "labels",
    "items",
    "texts",
    "cases",
    "raters",
    "criteria",
    "studies",
)


@dataclass
class Stage:
    db: Database
    id: int
    # Changes to rows that are already visible wait for the last transaction.
    _updates: list[tuple[str, list[tuple[Any, ...]]]] = field(default_factory=list)
    # Items whose empty response is filled in. Votes on the empty one must not pass for votes on the text.
    _renewed: list[int] = field(default_factory=list)

    def add(self, table: str, study_id: int, frame: pd.DataFrame) -> None:
        for written in self._in_steps(table, study_id, frame):
            tell(f"Storing {table.replace('_', ' ')}", written / len(frame))

    def _add_texts(self, table: str, study_id: int, frame: pd.DataFrame, texts: TextStore) -> None:
        before = 0
        for piece in texts.in_pieces(frame, [*TEXT_FIELDS, "body"]):
            for written in self._in_steps(table, study_id, piece):
                tell(f"Storing {table}", (before + written) / len(frame))
            before += len(piece)

    def _in_steps(self, table: str, study_id: int, frame: pd.DataFrame) -> Iterator[int]:
        """Gives the number of rows written so far, after each step."""
        frame = frame.dropna(axis="columns", how="all").assign(study_id=study_id, import_id=self.id)
        sql = insertion(table, list(frame.columns))
        sizes: pd.Series[int] = frame.select_dtypes("str").apply(lambda column: column.str.len()).sum(axis=1)
        for rows in slices_by_size(sizes, _STEP_CHARACTERS, _STEP_ROWS):
            step = list(plain_rows(frame.iloc[rows]))
            with writing(self.db):
                self.db.conn.executemany(sql, step)
            time.sleep(GAP_SECONDS)
            yield min(rows.stop, len(frame))

    def ids(self, table: str, study_id: int, keys: "pd.Series[str] | pd.Index[str]") -> pd.arrays.IntegerArray:
        """The row id of each key, or NA."""
        codes, distinct = pd.factorize(keys)
        sql = f"SELECT id FROM {table} WHERE study_id = ? AND key = ?"
        with reading(self.db):
            found = [value(self.db, sql, study_id, key) for key in distinct.tolist()]
        return pd.array(found, dtype="Int64").take(codes, allow_fill=True)

    def add_cases(self, study_id: int, seed: int, given: Study, known: Study) -> None:
        cases = given.cases
        new = with_splits(cases[~are_among(cases.index, known.cases.index)], seed)
        withdrawn = self.db.execute("SELECT key FROM cases WHERE study_id = ? AND withdrawn", [study_id])
        is_back = are_among(new.index, [key for (key,) in withdrawn])
        self._add_texts("cases", study_id, _with_keys(new[~is_back]).reset_index(names="key"), given.texts)
        changed = pd.concat([new[is_back], cases.loc[_grown(cases, known.cases, CASE_FIELDS)]])[CASE_FIELDS]
        changed = given.texts.spelled_out(_with_keys(changed), TEXT_FIELDS)
        self._fill_in("cases", study_id, changed.assign(withdrawn=False))

    def add_responses(self, study_id: int, given: Study) -> None:
        keys = pd.concat([given.items[name] for name in RESPONSE_FIELDS]).dropna().drop_duplicates()
        new = keys[self.ids("texts", study_id, keys).isna()]
        self._add_texts("texts", study_id, pd.DataFrame({"key": new.array, "body": new.array}), given.texts)

    def add_items(self, study_id: int, items: pd.DataFrame, known: Study, *, by_round: bool = False) -> None:
        """After their cases and responses."""
        is_new = ~are_among(items.index, known.items.index)
        grown = _grown(items, known.items, ["case", *SIDE_FIELDS])
        changed = items[is_new | are_among(items.index, grown)]
        if changed.empty:
            return
        stored = changed[["system_a", "system_b"]].assign(
            case_id=self.ids("cases", study_id, changed["case"]),
            response_a=self.ids("texts", study_id, changed["response_a"]),
            response_b=self.ids("texts", study_id, changed["response_b"]),
        )
        new = stored.drop(grown).assign(made_by_round=by_round, after_round=known.last_round)
        self.add("items", study_id, new.reset_index(names="key"))
        self._fill_in("items", study_id, stored.loc[grown])
        self._renewed += self.ids("items", study_id, filled_blanks(items, known)).tolist()

    def _fill_in(self, table: str, study_id: int, frame: pd.DataFrame) -> None:
        sql = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in frame)} WHERE key = ? AND study_id = ?"
        self._updates.append((sql, list(plain_rows(frame.assign(key=frame.index, study_id=study_id)))))

    @contextmanager
    def finishing(self) -> Iterator[None]:
        self.db.execute("PRAGMA synchronous = FULL")
        with writing(self.db):
            self.db.execute("UPDATE imports SET finished = 1 WHERE id = ?", [self.id])
            renew(self.db, self._renewed)
            for sql, changes in self._updates:
                self.db.conn.executemany(sql, changes)
            yield


def _with_keys(cases: pd.DataFrame) -> pd.DataFrame:
    """Before its texts are spelled out."""
    return cases.assign(**{column: cases[name] for name, column in KEY_COLUMNS.items()})


def _grown(given: pd.DataFrame, known: pd.DataFrame, fields: list[str]) -> "pd.Index[str]":
    """The known rows of which more is now known."""
    shared = given.index[are_among(given.index, known.index)]
    ours = given.loc[shared, fields]
    theirs = known.loc[shared, fields]
    return shared[((ours != theirs) & ours.notna()).any(axis=1)]


@contextmanager
def staging(db: Database) -> Iterator[Stage]:
    """One at a time. Whatever is not finished inside the block is discarded, now or by the next one."""
    with lock(path_of(db), "import"):
        discard_unfinished(db)
        with writing(db):
            stage = Stage(db, insert(db, "imports", at=now()))
        try:
            with syncing_later(db):
                yield stage
        finally:
            discard_unfinished(db)


def discard_unfinished(db: Database) -> None:
    """The caller holds the import lock."""
    if unfinished := value(db, "SELECT id FROM imports WHERE NOT finished"):
        with purging(db):
            for table in _STAGED:
                db.execute(f"DELETE FROM {table} WHERE import_id = ?", [unfinished])
            db.execute("DELETE FROM imports WHERE id = ?", [unfinished])


def adopt_rater(db: Database, study_id: int, name: str, kind: str) -> int | None:
    """The id of the rater of that name, made if need be; None when the name is a rater's of the other kind."""
    found = db.execute(
        "SELECT id, kind, import_id FROM raters WHERE study_id = ? AND name = ?", [study_id, name]
    ).fetchone()
    if found is None:
        return insert(db, "raters", study_id=study_id, name=name, kind=kind)
    rater_id, stored_kind, import_id = found
    if stored_kind != kind:
        return None
    if import_id is not None:
        # The rater must now outlive the import that named it, should that be discarded.
        db.execute("UPDATE raters SET import_id = NULL WHERE id = ?", [rater_id])
    return int(rater_id)

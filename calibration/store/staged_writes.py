"""Writes many rows in short transactions, so that votes get through, and shows them all at once or never."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from calibration.dataframes import plain_rows
from calibration.formats.blank_responses import filled_blanks
from calibration.store.database import Database, insert, insertion, lock, now, path_of, purging, value, writing
from calibration.store.item_rows import renew
from calibration.study import CASE_FIELDS, SIDE_FIELDS, Study, with_splits

_STEP_ROWS = 1000
_STEP_CHARACTERS = 1_000_000
_GAP_SECONDS = 0.003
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
        frame = frame.dropna(axis="columns", how="all").assign(study_id=study_id, import_id=self.id)
        sql = insertion(table, list(frame.columns))
        start = 0
        sizes: pd.Series[int] = frame.select_dtypes("str").apply(lambda column: column.str.len()).sum(axis=1)
        ends = sizes.cumsum().to_numpy()
        while start < len(frame):
            fitting = int(ends.searchsorted(ends[start] + _STEP_CHARACTERS, side="right"))
            step = list(plain_rows(frame.iloc[start : min(start + _STEP_ROWS, fitting)]))
            with writing(self.db):
                self.db.conn.executemany(sql, step)
            start += len(step)
            time.sleep(_GAP_SECONDS)

    def ids(self, table: str, study_id: int, key: str = "key") -> "pd.Series[int]":
        found = self.db.execute(f"SELECT {key}, id FROM {table} WHERE study_id = ?", [study_id]).fetchall()
        return pd.Series(
            [id_ for _, id_ in found], index=pd.Index([name for name, _ in found], dtype="str"), dtype="Int64"
        )

    def add_cases(self, study_id: int, seed: int, cases: pd.DataFrame, known: Study) -> None:
        new = with_splits(cases[~cases.index.isin(known.cases.index)], seed)
        withdrawn = self.db.execute("SELECT key FROM cases WHERE study_id = ? AND withdrawn", [study_id])
        is_back = new.index.isin([key for (key,) in withdrawn])
        self.add("cases", study_id, new[~is_back].reset_index(names="key"))
        self._fill_in("cases", study_id, new.loc[is_back, CASE_FIELDS].assign(withdrawn=False))
        self._fill_in("cases", study_id, cases.loc[_grown(cases, known.cases, CASE_FIELDS), CASE_FIELDS])

    def add_items(self, study_id: int, items: pd.DataFrame, known: Study, *, by_round: bool = False) -> None:
        is_new = ~items.index.isin(known.items.index)
        grown = _grown(items, known.items, ["case", *SIDE_FIELDS])
        changed = items[is_new | items.index.isin(grown)]
        if changed.empty:
            return
        texts = pd.concat([changed["response_a"], changed["response_b"]]).dropna().drop_duplicates()
        self.add("texts", study_id, texts[~texts.isin(self.ids("texts", study_id, "body").index)].to_frame("body"))
        text_ids = self.ids("texts", study_id, "body")
        stored = changed[["system_a", "system_b"]].assign(
            case_id=self.ids("cases", study_id).reindex(changed["case"]).array,
            response_a=text_ids.reindex(changed["response_a"]).array,
            response_b=text_ids.reindex(changed["response_b"]).array,
        )
        new = stored.drop(grown).assign(made_by_round=by_round, after_round=known.last_round)
        self.add("items", study_id, new.reset_index(names="key"))
        self._fill_in("items", study_id, stored.loc[grown])
        self._renewed += self.ids("items", study_id).reindex(filled_blanks(items, known)).tolist()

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


def _grown(given: pd.DataFrame, known: pd.DataFrame, fields: list[str]) -> "pd.Index[str]":
    """The known rows of which more is now known."""
    shared = given.index[given.index.isin(known.index)]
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
        # Only the last transaction must survive a power cut, and its sync covers the steps before it.
        db.execute("PRAGMA synchronous = NORMAL")
        try:
            yield stage
        finally:
            db.execute("PRAGMA synchronous = FULL")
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

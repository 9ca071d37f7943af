"""Writes many rows in short transactions, so that votes get through, and shows them all at once or never."""

from collections.abc import Iterator
from contextlib import contextmanager

from calibration.store.database.connection import (
    Database,
    insert,
    lock,
    now,
    path_of,
    purging,
    syncing_later,
    value,
    writing,
)

_STAGED = (
    "facets",
    "restated_labels",
    "case_aliases",
    "labels",
    "items",
    "texts",
    "cases",
    "raters",
    "criterion_versions",
    "studies",
)


@contextmanager
def staging(db: Database) -> Iterator[int]:
    """Gives the id of a new import, one at a time. If it is not finished, this or the next discards its rows."""
    with lock(path_of(db), "import"):
        discard_unfinished(db)
        with writing(db):
            import_id = insert(db, "imports", at=now())
        try:
            with syncing_later(db):
                yield import_id
        finally:
            discard_unfinished(db)


@contextmanager
def finishing(db: Database, import_id: int) -> Iterator[None]:
    """The last transaction, which also holds any changes to rows that are already seen."""
    db.execute("PRAGMA synchronous = FULL")
    with writing(db):
        db.execute("UPDATE imports SET finished = 1 WHERE id = ?", [import_id])
        yield


def discard_unfinished(db: Database) -> None:
    """The caller holds the import lock."""
    if unfinished := value(db, "SELECT id FROM imports WHERE NOT finished"):
        with purging(db):
            for table in _STAGED:
                db.execute(f"DELETE FROM {table} WHERE import_id = ?", [unfinished])
            db.execute("DELETE FROM criteria WHERE id NOT IN (SELECT criterion_id FROM criterion_versions)")
            db.execute("DELETE FROM imports WHERE id = ?", [unfinished])

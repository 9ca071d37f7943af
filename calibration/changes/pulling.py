"""Pulls for a study what it does not have yet."""

from calibration.pulling.pull import Pull, Pulled, Selection, pull
from calibration.store.database.connection import Database
from calibration.store.imports.records import earlier_pulls, imported_items


def pull_for(db: Database, study_id: int | None, selection: Selection) -> Pulled:
    if study_id is None:
        return pull(selection, (), ())
    return pull(selection, imported_items(db, study_id), [Pull(**one) for one in earlier_pulls(db, study_id)])

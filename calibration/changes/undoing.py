"""What undoing an import, or bringing it back, would do."""

from typing import NamedTuple

from calibration.domain.study import Study
from calibration.store.database.connection import Database, reading, supposing_turned
from calibration.store.imports.undoing import labels_given_again, turnable_import
from calibration.store.loading import load_study


class UndoEffect(NamedTuple):
    """`still_given` counts, by their numbers, the labels that an undone import brought and later ones gave too."""

    before: Study
    after: Study
    still_given: dict[int, int]


def effect_of(db: Database, study_id: int, number: int, *, undone: bool) -> UndoEffect:
    """It only reads."""
    with reading(db):
        record = turnable_import(db, study_id, number, undone=undone)
        before = load_study(db, study_id)
        with supposing_turned(db, record.id):
            after = load_study(db, study_id)
        return UndoEffect(before, after, labels_given_again(db, study_id, record) if undone else {})

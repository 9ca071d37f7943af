"""Undoes an import, or brings it back. Nothing is deleted either way."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from calibration.errors import InputError
from calibration.store import setting_history
from calibration.store.adjusting import save_adjustments
from calibration.store.database import IN_FORCE, Database, lock, path_of, scratch_copy, standing, value, writing
from calibration.store.import_records import ImportRecord, import_numbered, import_records
from calibration.store.judge_runs import refuse_during_a_run
from calibration.store.loading import load_study
from calibration.store.rater_rows import arrivals, follow_arrivals, settle_raters
from calibration.store.retelling import Retelling
from calibration.store.rounds import recount_study
from calibration.store.settings import DESIGN, Key
from calibration.store.staged_writes import discard_unfinished
from calibration.store.studies import update_study
from calibration.study import Study

# Works out anew the weights of these rounds, where they go by one of these judges.
Reweigh = Callable[[Study, Collection[int], Collection[str]], Study]
_HUMAN_ROUNDS = "SELECT DISTINCT round FROM labels JOIN raters ON raters.id = rater_id WHERE kind = 'human'"


class Effect(NamedTuple):
    """`still_given` counts, by their numbers, the labels that an undone import brought and later ones gave too."""

    before: Study
    after: Study
    still_given: dict[int, int]


def effect_of(db: Database, study_id: int, number: int, reweigh: Reweigh, *, undone: bool) -> Effect:
    """What `set_undone` would do, found by doing it to a copy."""
    refuse_during_a_run(db, study_id)
    with scratch_copy(db) as copy:
        return set_undone(copy, study_id, number, reweigh, undone=undone)


def set_undone(db: Database, study_id: int, number: int, reweigh: Reweigh, *, undone: bool) -> Effect:
    with lock(path_of(db), "import"):
        discard_unfinished(db)
        record = import_numbered(db, study_id, number)
        if record.is_undone == undone:
            raise InputError(f"Import {number} is {'already undone' if undone else 'not undone'}. Nothing was changed.")
        refuse_during_a_run(db, study_id)
        before = load_study(db, study_id)
        arrived = arrivals(db, study_id)
        with writing(db):
            settings = setting_history.note_lead_edits(db, study_id)
            undone_after = value(db, "SELECT max(id) FROM imports") if undone else None
            db.execute("UPDATE imports SET undone_after = ? WHERE id = ?", [undone_after, record.id])
            Retelling(db, study_id, replace(record, undone_after=undone_after)).run()
            settle_raters(db, study_id)
            if undone:
                _hand_over_emptied_rounds(db, study_id, record)
            restored = setting_history.restore_settings(db, study_id, settings)
            if not undone:
                _refuse_a_shared_round(db, study_id, record)
            follow_arrivals(db, study_id, arrived)
            _reweigh(db, study_id, record, restored, reweigh)
            recount_study(db, study_id)
            update_study(db, study_id, systems=_systems(db, study_id))
        return Effect(before, load_study(db, study_id), _still_given(db, study_id, record) if undone else {})


def _still_given(db: Database, study_id: int, record: ImportRecord) -> dict[int, int]:
    sql = """SELECT restated.import_id, count(*) FROM restated_labels restated JOIN labels ON labels.id = label_id
             WHERE restated.study_id = ? AND labels.import_id = ? GROUP BY 1"""
    shared = dict(db.execute(sql, [study_id, record.id]).fetchall())
    others = (other for other in import_records(db, study_id) if other.id in shared and not other.is_undone)
    return {other.number: shared[other.id] for other in others}


def _rounds(db: Database, study_id: int, condition: str) -> set[int]:
    """Those that have human labels which meet the condition."""
    return {number for (number,) in db.execute(f"{_HUMAN_ROUNDS} AND labels.study_id = ? AND {condition}", [study_id])}


def _rounds_of(db: Database, study_id: int, record: ImportRecord) -> set[int]:
    return _rounds(db, study_id, f"origin = 'import' AND {standing(f'({record.id:d})')}")


def _hand_over_emptied_rounds(db: Database, study_id: int, record: ImportRecord) -> None:
    for number in _rounds_of(db, study_id, record) - _rounds(db, study_id, f"origin != 'ruling' AND {standing()}"):
        setting_history.hand_over_design(db, study_id, record.id, number)


def _refuse_a_shared_round(db: Database, study_id: int, record: ImportRecord) -> None:
    """Two samples under one round's number would be weighed as one."""
    since = f"labels.import_id IN {IN_FORCE} AND labels.import_id > {record.undone_after:d}"
    for number in _rounds_of(db, study_id, record) & _rounds(db, study_id, since):
        if value(db, "SELECT 1 FROM designs WHERE study_id = ? AND round = ?", study_id, number):
            raise InputError(
                f"A later import has taken round {number}, and the two may not have been picked alike. Undo that one "
                "first, or import this file again."
            )


def _reweigh(db: Database, study_id: int, record: ImportRecord, restored: list[Key], reweigh: Reweigh) -> None:
    """Weights that were set after the import still count its judges' labels."""
    if not value(db, "SELECT 1 FROM strata WHERE study_id = ?", study_id):
        return
    sql = """SELECT DISTINCT name FROM labels JOIN raters ON raters.id = rater_id
             WHERE labels.study_id = ? AND labels.import_id = ? AND kind = 'judge'"""
    judges = [name for (name,) in db.execute(sql, [study_id, record.id])]
    study = load_study(db, study_id)
    rounds = [number for number in study.imported_rounds if Key(DESIGN, str(number)) not in restored]
    save_adjustments(db, study_id, study, reweigh(study, rounds, judges))


def _systems(db: Database, study_id: int) -> list[str]:
    live = "FROM items WHERE study_id = ?1 AND former_key IS NULL"
    named = db.execute(f"SELECT system_a {live} UNION SELECT system_b {live}", [study_id])
    return sorted(system for (system,) in named if system is not None)

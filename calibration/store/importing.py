"""Adds files to a study: all that they hold or none of it, in a way that can be undone."""

from typing import NamedTuple

import pandas as pd

from calibration.dataframes import are_among
from calibration.formats.account import Account
from calibration.rubric import Criterion
from calibration.store import rubrics
from calibration.store.adjusting import save_adjustments
from calibration.store.database import Database, now, value, writing
from calibration.store.import_plan import Files, ImportPlan, plan_import
from calibration.store.import_records import import_records
from calibration.store.item_rows import settle_items, withdrawn_keys
from calibration.store.judge_runs import refuse_during_a_run
from calibration.store.rounds import recount_study
from calibration.store.setting_history import noting_import
from calibration.store.settings import CRITERION, DESIGN, STUDY, Key
from calibration.store.staged_writes import Stage, staging
from calibration.store.statements import save_statements
from calibration.store.studies import checked_name, create_study, find_study, update_study
from calibration.study import systems_of

_RATER_IDS = "SELECT name, id FROM raters WHERE study_id = ?"


class Imported(NamedTuple):
    """`number` is the import's place in its study's list."""

    study_id: int
    number: int
    account: Account


def import_files(db: Database, name: str, files: Files, person: str, *, simulated: bool = False) -> Imported:
    name = checked_name(name, "study")
    with staging(db) as stage:
        info = find_study(db, name)
        last_label = value(db, "SELECT max(id) FROM labels") or 0
        plan = plan_import(db, info.id if info else None, files)
        with writing(db):
            study_id = info.id if info else create_study(db, name, stage.id)
            version_ids = {
                criterion: planned.id or rubrics.add_version(db, study_id, criterion, stage.id)
                for criterion, planned in plan.criteria.items()
            }
        if plan.account.filled_blanks:
            refuse_during_a_run(db, study_id)
        _add_texts(stage, study_id, plan)
        _add_labels(stage, study_id, plan.labels, version_ids)
        stage.add("restated_labels", study_id, plan.restated.to_frame("label_id"))
        systems = systems_of(plan.after.items)
        with stage.finishing():
            _record(stage, study_id, plan, person, last_label)
            _change_settings(stage, study_id, plan, files, version_ids)
            if are_among(plan.table.study.items.index, withdrawn_keys(db, study_id)).any():
                settle_items(db, study_id)
                recount_study(db, study_id)
            update_study(db, study_id, systems=systems)
            if simulated:
                update_study(db, study_id, simulated=True)
        return Imported(study_id, len(import_records(db, study_id)), plan.account)


def _add_texts(stage: Stage, study_id: int, plan: ImportPlan) -> None:
    given = plan.table.study
    seed = value(stage.db, "SELECT seed FROM studies WHERE id = ?", study_id)
    stage.add_cases(study_id, seed, given, plan.before)
    stage.add_responses(study_id, given)
    stage.add_items(study_id, given.items, plan.before)
    stage.add("case_aliases", study_id, pd.DataFrame(list(given.case_aliases.items()), columns=["alias", "key"]))
    stage.add("facets", study_id, given.facets.rename(columns={"case": "case_key", "item": "item_key"}))
    save_statements(stage.db, study_id, stage.id, plan.table.statements)


def _add_labels(stage: Stage, study_id: int, labels: pd.DataFrame, criteria: dict[str, int]) -> None:
    raters = labels[["rater", "rater_kind"]].drop_duplicates().set_axis(["name", "kind"], axis=1)
    with writing(stage.db):
        sql = "INSERT OR IGNORE INTO raters (study_id, name, kind, import_id) VALUES (?, ?, ?, ?)"
        stage.db.conn.executemany(sql, [(study_id, *rater, stage.id) for rater in raters.itertuples(index=False)])
    rater_ids = {name.casefold(): id_ for name, id_ in stage.db.execute(_RATER_IDS, [study_id])}
    stored = labels[["round", "first_shown", "label", "note", "left_out", "first_label"]].assign(
        item_id=stage.ids("items", study_id, labels["item"]).to_numpy("int64"),
        rater_id=labels["rater"].map({name: rater_ids[name.casefold()] for name in raters["name"]}),
        criterion_id=labels["criterion"].map(criteria),
        origin="import",
        at=now(),
    )
    stage.add("labels", study_id, stored)


def _record(stage: Stage, study_id: int, plan: ImportPlan, person: str, last_label: int) -> None:
    account = plan.account
    stage.db.execute(
        """UPDATE imports SET study_id = ?, files = ?, person = ?, cases = ?, items = ?, labels = ?, after_label = ?
           WHERE id = ?""",
        [study_id, plan.table.study.name, person, account.cases, account.items, account.added, last_label, stage.id],
    )


def _change_settings(stage: Stage, study_id: int, plan: ImportPlan, files: Files, version_ids: dict[str, int]) -> None:
    db = stage.db
    defined = [criterion.name for criterion in files.rubric.criteria] if files.rubric else []
    stated = [Key(CRITERION, name) for name in defined]
    stated += [Key(STUDY, name) for name in files.settings]
    stated += [Key(DESIGN, str(number)) for number in plan.table.study.designs if number in plan.after.imported_rounds]
    # The lead may have edited the rubric meanwhile, so only what the files bring is written over it.
    criteria: dict[str, tuple[int, Criterion | None]] = {
        version.name: (version.id, version.criterion) for version in rubrics.versions(db, study_id) if version.current
    }
    for name, planned in plan.criteria.items():
        if name in defined or planned.id is None:
            criteria[name] = (version_ids[name], planned.criterion)
    labelled = [name for name in plan.criteria if name in criteria and name not in defined]
    with noting_import(db, study_id, stage.id, stated, labelled):
        rubrics.change_rubric(db, study_id, dict(criteria.values()), files.settings, stage.id)
        save_adjustments(db, study_id, plan.before, plan.after, stage.id)

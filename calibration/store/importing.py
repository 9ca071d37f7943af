"""Adds a table to a study: all of it or none of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from calibration.errors import InputError, quote
from calibration.formats.table import Account, Table, joined
from calibration.rubric import Criterion, Rubric
from calibration.store import rubrics
from calibration.store.adjusting import save_adjustments
from calibration.store.database import Database, now, value, writing
from calibration.store.imported_judges import version_notes, with_versions
from calibration.store.label_history import OldLabels, history_of, new_labels
from calibration.store.loading import load_study
from calibration.store.staged_writes import Stage, staging
from calibration.store.studies import checked_name, create_study, find_study, update_study
from calibration.study import Study, empty_study, systems_of

# From the study as it is, what the files give, and the two joined, to the study as the lead wants it.
Adjust = Callable[[Study, Study, Study], Study]


@dataclass(frozen=True)
class Change:
    """What an import will do: the labels that it adds, and the study that it leaves."""

    labels: pd.DataFrame
    after: Study


@dataclass(frozen=True)
class _InRubric:
    """A criterion's stored version. With no `criterion`, its scale is inferred."""

    id: int
    criterion: Criterion | None


def import_table(
    db: Database,
    name: str,
    read: Callable[[Study], Table],
    *,
    rubric: Rubric | None = None,
    old_labels: OldLabels = None,
    adjust: Adjust | None = None,
    simulated: bool = False,
) -> Account:
    """`read` joins the files to the study as it is now. `rubric` is the one that came with them, if any."""
    name = checked_name(name, "study")
    with staging(db) as stage:
        info = find_study(db, name)
        known = load_study(db, info.id) if info else empty_study()
        table = read(known)
        given = table.study
        account = table.account
        with writing(db):
            study_id = info.id if info else create_study(db, name, stage.id)
            before = _current_criteria(db, study_id)
            criteria = _criteria(stage, study_id, given, rubric, account)
        seed = value(db, "SELECT seed FROM studies WHERE id = ?", study_id)
        versions = {name: value(db, "SELECT version FROM criteria WHERE id = ?", c.id) for name, c in criteria.items()}
        change = change_by(table, replace(known, versions=versions), old_labels, adjust)

        account.cases = stage.add_cases(study_id, seed, given.cases, known)
        account.items = stage.add_items(study_id, given.items, known)
        account.known_items = len(given.items) - account.items
        _add_labels(stage, study_id, change.labels, {name: stored.id for name, stored in criteria.items()})
        with stage.finishing():
            settings = rubric.model_dump(include=rubric.model_fields_set - {"criteria"}) if rubric else {}
            # The lead may have edited the rubric meanwhile, so only what the files change is written over it.
            changed = {name: stored for name, stored in criteria.items() if stored != before.get(name)}
            merged = _current_criteria(db, study_id) | changed
            current = {stored.id: stored.criterion for stored in merged.values()}
            rubrics.change_rubric(db, study_id, current, settings, stage.id)
            save_adjustments(db, study_id, known, change.after)
            systems = sorted({*systems_of(known.items), *systems_of(given.items)})
            update_study(db, study_id, systems=systems, simulated=simulated or known.simulated)
    return account


def change_by(table: Table, known: Study, old_labels: OldLabels, adjust: Adjust | None) -> Change:
    """Writes nothing, but completes the table's account."""
    history = history_of(known, known.versions)
    given = with_versions(table.study, known, history)
    labels = new_labels(given.labels, known, history, old_labels, table.account)
    after = joined(known, replace(given, labels=labels))
    if adjust:
        after = adjust(known, given, after)
    table.account.notes += [*after.notes, *version_notes(known, after, labels)]
    return Change(labels, after)


def _current_criteria(db: Database, study_id: int) -> dict[str, _InRubric]:
    stored = rubrics.versions(db, study_id)
    return {version.name: _InRubric(version.id, version.criterion) for version in stored if version.current}


def _criteria(
    stage: Stage, study_id: int, given: Study, rubric: Rubric | None, account: Account
) -> dict[str, _InRubric]:
    """The rubric after the import, by name."""
    criteria = _current_criteria(stage.db, study_id)
    for criterion in rubric.criteria if rubric else ():
        version = rubrics.version_for(stage.db, study_id, criterion)
        if version and not version.current and criterion.name in criteria:
            raise InputError(
                f"The rubric has an earlier wording of {quote(criterion.name)} than the study. "
                "Import without it, or go back to that wording in the study first."
            )
        if version is None and criterion.name in criteria:
            account.notes.append(rubrics.new_version_note(criterion.name))
        version_id = version.id if version else rubrics.add_version(stage.db, study_id, criterion.name, stage.id)
        criteria[criterion.name] = _InRubric(version_id, criterion)
    for name in given.labels["criterion"].unique():
        if name not in criteria:
            criteria[name] = _InRubric(rubrics.add_version(stage.db, study_id, name, stage.id), None)
    return criteria


def _add_labels(stage: Stage, study_id: int, labels: pd.DataFrame, criteria: dict[str, int]) -> None:
    raters = labels[["rater", "rater_kind"]].drop_duplicates().set_axis(["name", "kind"], axis=1)
    with writing(stage.db):
        sql = "INSERT OR IGNORE INTO raters (study_id, name, kind, import_id) VALUES (?, ?, ?, ?)"
        stage.db.conn.executemany(sql, [(study_id, *rater, stage.id) for rater in raters.itertuples(index=False)])
    rater_ids = {str(name).casefold(): id_ for name, id_ in stage.ids("raters", study_id, "name").to_dict().items()}
    stored = labels[["round", "first_shown", "label", "note", "left_out"]].assign(
        item_id=stage.ids("items", study_id).reindex(labels["item"]).to_numpy("int64"),
        rater_id=labels["rater"].map({name: rater_ids[name.casefold()] for name in raters["name"]}),
        criterion_id=labels["criterion"].map(criteria),
        origin="import",
        at=now(),
    )
    stage.add("labels", study_id, stored)

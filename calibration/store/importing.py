"""Adds a table to a study: all of it or none of it, and never an old label over a newer one."""

from collections.abc import Callable
from typing import Literal

import pandas as pd

from calibration.errors import InputError, counted, quote
from calibration.formats.table import Account, Table
from calibration.frames import row_kinds
from calibration.rubric import Criterion, Rubric
from calibration.store import rubrics
from calibration.store.database import Database, now, value, writing
from calibration.store.loading import load_study
from calibration.store.staging import Stage, staging
from calibration.store.studies import checked_name, create_study, find_study, update_study
from calibration.study import Reason, Study, empty_study, label_keys, systems_of

OldLabels = Literal["keep", "restore"] | None


def import_table(
    db: Database,
    name: str,
    read: Callable[[Study], Table],
    *,
    rubric: Rubric | None = None,
    old_labels: OldLabels = None,
    simulated: bool = False,
) -> Account:
    """`read` joins the files to the study as it is now. `rubric` is the one that came with them, if any."""
    name = checked_name(name, "study")
    with staging(db) as stage:
        info = find_study(db, name)
        known = load_study(db, info.id) if info else empty_study()
        table = read(known)
        given, account = table.study, table.account
        with writing(db):
            study_id = info.id if info else create_study(db, name, stage.id)
            criteria = _criteria(stage, study_id, given, rubric, account)
        seed = value(db, "SELECT seed FROM studies WHERE id = ?", study_id)
        labels = _new_labels(given.labels, known, criteria, db, old_labels, account)

        account.cases = stage.add_cases(study_id, seed, given.cases, known)
        account.items = stage.add_items(study_id, given.items, known)
        account.known_items = len(given.items) - account.items
        _add_labels(stage, study_id, labels, {name: version for name, (version, _) in criteria.items()})
        with stage.finishing():
            rubrics.set_current(db, study_id, dict(criteria.values()))
            settings = rubric.model_dump(include=rubric.model_fields_set - {"criteria"}) if rubric else {}
            if known.has_results and given.rubric.wording - known.rubric.wording:
                settings["reworded"] = True
            systems = sorted({*systems_of(known.items), *systems_of(given.items)})
            update_study(db, study_id, systems=systems, simulated=simulated or known.simulated, **settings)
    return account


def _criteria(
    stage: Stage, study_id: int, given: Study, rubric: Rubric | None, account: Account
) -> dict[str, tuple[int, Criterion | None]]:
    """The rubric after the import: each name's version, and its definition unless that is inferred."""
    stored = rubrics.versions(stage.db, study_id)
    criteria = {version.name: (version.id, version.criterion) for version in stored if version.current}
    for criterion in rubric.criteria if rubric else ():
        version = rubrics.version_for(stage.db, study_id, criterion)
        if version and not version.current and criterion.name in criteria:
            raise InputError(
                f"The rubric has an earlier wording of {quote(criterion.name)} than the study. "
                "Import without it, or go back to that wording on the Rubric page."
            )
        if version is None and criterion.name in criteria:
            account.notes.append(rubrics.new_version_note(criterion.name))
        version_id = version.id if version else rubrics.add_version(stage.db, study_id, criterion.name, stage.id)
        criteria[criterion.name] = (version_id, criterion)
    for name in given.labels["criterion"].unique():
        if name not in criteria:
            criteria[name] = (rubrics.add_version(stage.db, study_id, name, stage.id), None)
    return criteria


def _new_labels(
    labels: pd.DataFrame,
    known: Study,
    criteria: dict[str, tuple[int, Criterion | None]],
    db: Database,
    old_labels: OldLabels,
    account: Account,
) -> pd.DataFrame:
    if known.labels.empty or labels.empty:
        return labels
    # What export sets apart under a made-up name is in the study already, under its own.
    echoes = labels["left_out"].isin(Reason.RENAMED) & labels["item"].isin(known.items.index)
    history = known.labels[(known.labels["origin"] != "ruling") & known.labels["probe"].isna()]
    history = history[history["attempt"] == 1]
    current = {name: value(db, "SELECT version FROM criteria WHERE id = ?", id_) for name, (id_, _) in criteria.items()}
    in_force = (history["version"] == history["criterion"].map(current)).to_numpy()

    both = pd.concat([_compared(frame, known) for frame in (history, labels)], ignore_index=True)
    key = pd.Series(row_kinds(both[label_keys(labels).columns]))
    whole = pd.Series(row_kinds(both))
    old_keys, old, keys, new = key[: len(history)], whole[: len(history)], key[len(history) :], whole[len(history) :]
    standing = old[in_force][~old_keys[in_force].duplicated(keep="last")]

    same = new.isin(standing).to_numpy()
    notes = pd.DataFrame({"label": whole, "note": pd.concat([history["note"], labels["note"]], ignore_index=True)})
    new_note = (~notes.duplicated() & notes["note"].notna()).to_numpy()[len(history) :]
    there = (same & ~new_note) | echoes.to_numpy()
    outdated = new.isin(old).to_numpy() & ~same & ~there
    changes = keys.isin(old_keys).to_numpy() & ~same & ~there & ~outdated
    if outdated.any() and changes.any() and old_labels is None:
        raise InputError(
            f"This looks partly like an old file: it has {counted(int(changes.sum()), 'changed label')}, but also "
            f"{counted(int(outdated.sum()), 'label')} that the study has since replaced. Pass --old-labels restore "
            "if the file is the newer, or --old-labels keep to let the study's newer labels stand."
        )
    outdated = outdated & (old_labels != "restore")
    added = ~there & ~outdated
    account.count_added(labels[added])
    account.already_there, account.outdated = int(there.sum()), int(outdated.sum())
    account.replaced = int((keys.isin(old_keys[in_force]).to_numpy() & added).sum())
    return labels[added]


def _compared(labels: pd.DataFrame, known: Study) -> pd.DataFrame:
    """A label's key and what it says. Another spelling, or a reason of the app's own, is not another label."""
    said = labels["label"].copy()
    for criterion in known.rubric.criteria:
        mine = labels["criterion"] == criterion.name
        levels = {label: criterion.level(label) or label for label in said[mine].unique()}
        said[mine] = said[mine].map(levels)
    left_out = labels["left_out"].mask(labels["left_out"].isin(Reason.ALL))
    return label_keys(labels).assign(label=said, left_out=left_out)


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

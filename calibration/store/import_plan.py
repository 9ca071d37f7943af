"""Works out what an import will do, without writing. The preview shows this, and the import carries it out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from calibration.dataframes import are_among
from calibration.errors import InputError, quote
from calibration.formats.account import Account
from calibration.formats.blank_responses import filled_blanks
from calibration.formats.table import Table, joined
from calibration.rubric import Criterion, Rubric
from calibration.store import rubrics
from calibration.store.database import Database
from calibration.store.imported_judges import version_notes, with_versions
from calibration.store.label_history import OldLabels, history_of, sorted_labels
from calibration.store.loading import load_study
from calibration.store.rubrics import Version
from calibration.study import HUMAN, JUDGE, OWN_CASE, Study, empty_study, systems_of, with_splits

# From the study as it is, what the files give, and the two joined, to the study as the lead wants it.
Adjust = Callable[[Study, Study, Study], Study]


@dataclass(frozen=True)
class Files:
    """`read` joins the files to the study as it is now. `rubric` is the one that came with them, if any."""

    read: Callable[[Study], Table]
    rubric: Rubric | None = None
    old_labels: OldLabels = None
    adjust: Adjust | None = None

    @property
    def settings(self) -> dict[str, object]:
        """Those that the rubric gives in so many words."""
        if self.rubric is None:
            return {}
        return self.rubric.model_dump(include=self.rubric.model_fields_set - {"criteria"})


@dataclass(frozen=True)
class InRubric:
    """A version of a criterion. With no `id` it is yet to be stored, and with no `criterion` its scale is inferred."""

    id: int | None
    number: int
    criterion: Criterion | None


@dataclass(frozen=True)
class ImportPlan:
    """`criteria` are those that the files name. `restated` holds the ids of the study's labels that they repeat."""

    table: Table
    criteria: dict[str, InRubric]
    labels: pd.DataFrame
    restated: "pd.Series[int]"
    before: Study
    after: Study

    @property
    def account(self) -> Account:
        return self.table.account


def plan_import(db: Database, study_id: int | None, files: Files) -> ImportPlan:
    before = empty_study() if study_id is None else load_study(db, study_id)
    table = files.read(before)
    criteria = _criteria(db, study_id, table, files.rubric)
    known = replace(before, versions={**before.versions, **{name: one.number for name, one in criteria.items()}})
    history = history_of(known, table.study.items.index)
    given = with_versions(table.study, known, history)
    labels, restated = sorted_labels(given.labels, known, history, files.old_labels, table.account)

    after = joined(known, replace(given, labels=labels))
    after = replace(after, rubric=before.rubric.model_copy(update=files.settings).with_criteria(after.rubric.criteria))
    if study_id is not None:
        after = replace(after, cases=with_splits(after.cases, before.seed))
    if files.adjust:
        after = files.adjust(known, given, after)
    table.account.notes += [*after.notes, *version_notes(known, after, labels)]
    _count(table.account, before, given, labels)
    return ImportPlan(table, criteria, labels, restated, before, after)


def _criteria(db: Database, study_id: int | None, table: Table, rubric: Rubric | None) -> dict[str, InRubric]:
    stored = [] if study_id is None else rubrics.versions(db, study_id)
    current = {version.name: version for version in stored if version.current}
    criteria = {}
    for criterion in rubric.criteria if rubric else ():
        version = None if study_id is None else rubrics.version_for(db, study_id, criterion)
        if version and not version.current and criterion.name in current:
            raise InputError(
                f"The rubric has an earlier wording of {quote(criterion.name)} than the study. "
                "Import without it, or go back to that wording in the study first."
            )
        if version is None and criterion.name in current:
            table.account.notes.append(rubrics.new_version_note(criterion.name))
        criteria[criterion.name] = _in_rubric(criterion.name, version, criterion, stored)
    for name in table.study.labels["criterion"].unique():
        if name not in criteria:
            version = current.get(name)
            criteria[name] = _in_rubric(name, version, version.criterion if version else None, stored)
    return criteria


def _in_rubric(name: str, version: Version | None, criterion: Criterion | None, stored: list[Version]) -> InRubric:
    if version:
        return InRubric(version.id, version.number, criterion)
    last = max((other.number for other in stored if other.name == name), default=0)
    return InRubric(None, last + 1, criterion)


def _count(account: Account, before: Study, given: Study, labels: pd.DataFrame) -> None:
    is_new_item = ~are_among(given.items.index, before.items.index)
    is_known_case = are_among(given.cases.index, before.cases.index)
    account.cases = int((~is_known_case).sum())
    account.items = int(is_new_item.sum())
    account.filled_blanks = len(filled_blanks(given.items, before))
    account.known_items = len(given.items) - account.items - account.filled_blanks
    gets_new_items = are_among(given.cases.index, given.items.loc[is_new_item, "case"])
    account.known_cases = int((is_known_case & gets_new_items & ~given.cases.index.str.startswith(OWN_CASE)).sum())

    raters = labels[["rater", "rater_kind"]].drop_duplicates()
    raters = raters[~raters["rater"].isin(before.raters)]
    known_criteria = {criterion.name for criterion in before.rubric.criteria}
    account.scales = {criterion.name: criterion.scale_in_words for criterion in given.rubric.criteria}
    account.new_names = {
        "criteria": [one.name for one in given.rubric.criteria if one.name not in known_criteria],
        "reviewers": raters.loc[raters["rater_kind"] == HUMAN, "rater"].tolist(),
        "judges": raters.loc[raters["rater_kind"] == JUDGE, "rater"].tolist(),
        "slices": sorted(set(given.facets["name"].unique()) - set(before.facets["name"].unique())),
        "systems": sorted(set(systems_of(given.items)) - set(systems_of(before.items))),
    }

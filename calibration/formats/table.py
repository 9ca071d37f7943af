"""Joins files into one table, with an account of what happened to their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from calibration.dataframes import recode, row_kinds
from calibration.errors import InputError, counted, listed, quote
from calibration.formats.any_file import read_grid
from calibration.formats.case_and_item_ids import identify
from calibration.formats.grid import Grid
from calibration.formats.labels import settle
from calibration.formats.layout import Layout, guess_layouts
from calibration.formats.reading import Reading, Source
from calibration.formats.reshaping import Places, rows_of
from calibration.formats.study_columns import designs_in, judges_in
from calibration.left_out_reasons import Reason, reason_in_words
from calibration.remedies import Note, note, remedy
from calibration.rubric import plain
from calibration.study import (
    JUDGE,
    LABEL_FIELDS,
    SIDE_FIELDS,
    Study,
    empty_study,
    label_keys,
    study_of_files,
    with_rescaled_labels,
)


@dataclass
class Account:
    """Every label in the files is in exactly one of `added`, `already_there`, `outdated`, `repeated` and `blanks`."""

    rows: int = 0
    cases: int = 0
    items: int = 0
    known_items: int = 0
    added: int = 0
    replaced: int = 0
    failures: int = 0
    left_out: dict[str, int] = field(default_factory=dict)
    already_there: int = 0
    outdated: int = 0
    repeated: int = 0
    blanks: int = 0
    notes: list[str | Note] = field(default_factory=list)

    def lines(self) -> list[str | Note]:
        added = f"{counted(self.cases, 'case')}, {counted(self.items, 'item')}, {counted(self.added, 'label')}"
        return [f"Read {counted(self.rows, 'row')}. New: {added}.", *self.remarks()]

    def remarks(self) -> list[str | Note]:
        details = [
            (self.replaced, "New labels that replace an earlier one"),
            (self.failures, "Judges' labels that are no answer (blank or off the scale)"),
            *((number, f"Labels kept but left out ({reason_in_words(why)})") for why, number in self.left_out.items()),
            (self.known_items, "Items already there"),
            (self.already_there, "Labels already there"),
            (self.repeated, "Labels replaced by a later row for the same item, criterion and rater"),
            (self.blanks, "Human labels left out because they are blank, n/a or the like"),
        ]
        remarks: list[str | Note] = [f"{what}: {number:,}." for number, what in details if number]
        if self.outdated:
            outdated = f"Labels not added because a newer label stands: {self.outdated:,}."
            remarks.append(note(outdated, remedy("bring those older labels back", "old_labels", "restore")))
        return remarks + self.notes

    def count_added(self, labels: pd.DataFrame) -> None:
        self.added = len(labels)
        self.failures = int(labels["failure"].sum())
        self.left_out = {str(why): int(number) for why, number in labels["left_out"].value_counts().items()}


@dataclass(frozen=True)
class Table:
    """`study` holds only what the files name."""

    study: Study
    account: Account


def read_table(sources: Sequence[Source], reading: Reading, known: Study | None = None) -> Table:
    grids = [read_grid(source, reading) for source in sources]
    return assemble(grids, guess_layouts(grids, reading), reading, known)


def assemble(grids: Sequence[Grid], layouts: Sequence[Layout], reading: Reading, known: Study | None = None) -> Table:
    """`known` is the study that the files add to."""
    known = known or empty_study()
    places = Places(grids, layouts)
    parts = [rows_of(grid, layout, file) for file, (grid, layout) in enumerate(zip(grids, layouts, strict=True))]
    rows, cases, items = identify(pd.concat(parts, ignore_index=True), known, places)
    settled = settle(rows, items, known, reading, places)
    key = pd.Series(row_kinds(label_keys(settled.labels)), settled.labels.index)
    _refuse_two_versions(settled.labels[key.duplicated(keep=False)], key, grids)
    repeated = key.duplicated(keep="last")
    labels = settled.labels.loc[~repeated, [*LABEL_FIELDS, "failure"]].reset_index(drop=True)

    notes = [*(said for grid in grids for said in grid.notes), *settled.notes]
    for grid, layout in zip(grids, layouts, strict=True):
        if layout.raters:
            raters = ", ".join(f"{listed([rater.column])} ({rater.kind})" for rater in layout.raters)
            notes.append(f"{grid.name}: read one rater's labels from each of {raters}.")
        if unused := layout.unused(grid):
            notes.append(f"{grid.name}: ignored the columns {listed(unused)}.")
    blank = items.index[items[SIDE_FIELDS].isna().all(axis=1) & ~items.index.isin(known.items.index)]
    if known.items["response_a"].notna().any() and (strays := int(labels["item"].isin(blank).sum())):
        notes.append(f"Labels on ids that match no item in the study, such as {listed(blank[:1])}: {strays:,}.")
    unasked = cases["prompt"].isna() & cases.index.isin(items.loc[items["response_a"].notna(), "case"].unique())
    if unasked.any():
        notes.append(f"Cases whose responses have no prompt, so that raters will see none: {unasked.sum():,}.")
    # The round's design says this, and can be changed, where a label's own reason could not.
    by_design = settled.labels.loc[~repeated, "round_design"].notna().to_numpy()
    labels["left_out"] = labels["left_out"].mask(by_design & (labels["left_out"] == Reason.HAND_PICKED))
    account = Account(sum(len(grid.cells) for grid in grids), len(cases), len(items), notes=notes)
    account = replace(account, repeated=int(repeated.sum()), blanks=settled.blanks)
    account.count_added(labels)

    rubric = reading.rubric or known.rubric
    criteria = {criterion.name: criterion for criterion in (*rubric.criteria, *settled.criteria)}
    name = ", ".join(grid.name for grid in grids)
    rubric = rubric.with_criteria(list(criteria.values()))
    study = study_of_files(name, rubric, cases, items, labels, frozenset(settled.inferred))
    designs, strata = designs_in(settled.labels, known, places)
    return Table(replace(study, raters=judges_in(settled.labels, places), designs=designs, strata=strata), account)


def _refuse_two_versions(repeats: pd.DataFrame, key: "pd.Series[int]", grids: Sequence[Grid]) -> None:
    """Merged, a judge's labels from before and after it was tuned would pass for one untuned judge's."""
    answers = repeats[(repeats["rater_kind"] == JUDGE) & ~repeats["failure"]]
    answers = answers.assign(key=key[answers.index], said=recode(answers["label"], plain))
    answers = answers.drop_duplicates(["key", "file"], keep="last").drop_duplicates(["key", "said"])
    changed = answers[answers["key"].duplicated()]
    if changed.empty:
        return
    later = changed.iloc[0]
    earlier = answers[answers["key"] == later["key"]].iloc[0]
    raise InputError(
        f"{grids[earlier['file']].name} and {grids[later['file']].name} give different labels from the judge "
        f"{quote(later['rater'])}, such as on item {quote(later['item'])}, so they are two versions of it. "
        "Import one after the other, or give each its own name."
    )


def joined(known: Study, given: Study) -> Study:
    """The study with what the files give added to it. Cases that are new are not yet tuning or held-out."""
    versions = {**given.versions, **known.versions}
    criteria = {criterion.name: criterion for criterion in (*known.rubric.criteria, *given.rubric.criteria)}
    labels = given.labels.assign(version=given.labels["criterion"].map(versions).fillna(1).astype("int64"))
    labels = with_rescaled_labels(labels, known.raters.values())
    opened_here = [opened.number for opened in known.rounds]
    strata = pd.concat([known.strata, given.strata[~given.strata["round"].isin(opened_here)]])
    return replace(
        known,
        rubric=given.rubric.with_criteria(list(criteria.values())),
        cases=pd.concat([known.cases, given.cases[~given.cases.index.isin(known.cases.index)]]),
        items=pd.concat([known.items, given.items[~given.items.index.isin(known.items.index)]]),
        labels=pd.concat([known.labels, labels], ignore_index=True),
        versions=versions,
        raters={**known.raters, **given.raters},
        designs={**known.designs, **{n: design for n, design in given.designs.items() if n not in opened_here}},
        strata=strata.drop_duplicates(["round", "item"], ignore_index=True),
    )

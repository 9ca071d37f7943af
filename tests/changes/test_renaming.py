"""Ids identify things, so their names and words can change at any time."""

import json
import random
import re

import pytest

from calibration.analysis.notes.reviewer_notes import notes_in, reviewer_notes
from calibration.changes.importing import Files, NewStudy, import_files
from calibration.domain.sample_design import Stratifier
from calibration.judge.definition.judge import Judge, WorkedExample
from calibration.judge.running.run import prepare
from calibration.judge.versions import starting_point
from calibration.report.json_report import report_fields
from calibration.store.review.failure_modes import regroup, rename_mode
from calibration.store.study.studies import all_studies, rename_study, update_study
from calibration.support.errors import InputError
from tests.support.rare_failures import population, review, with_texts, words
from tests.support.server import vote_on
from tests.support.studies import (
    ACCURACY,
    SAFE,
    add,
    found_in,
    graded_responses,
    id_of,
    labels,
    redo,
    rename,
    responses,
    rubric_of,
    start_round,
    stored,
    table_of,
    talk,
    undo,
)


class Story:
    """One history, with weighted rounds in the app and from files, a cutoff, undoing and a failure mode."""

    def __init__(self, db, study):
        self.db, self.study, self.criterion, self.mode = db, study, "name0", "name0 mode"
        truth, judge = population(300, missed=0.2)
        scores = [0.9 if passed else 0.2 for passed in judge]
        self.truth = labels("ann", words(truth), note="Too long.")
        rubric = rubric_of(SAFE.model_copy(update={"name": self.criterion}))
        add(db, with_texts(truth), labels("judge", scores), study=study, rubric=rubric, cutoff=0.5)

    def weighted_round(self):
        start_round(self.db, self.study, items=24, reviewers=1, by=Stratifier(judge="judge", criterion=self.criterion))
        review(self.db, "bo", study=self.study)

    def steps(self):
        # The files go on using the first name.
        yield lambda: add(
            self.db, [row | {"criterion": "name0"} for row in self.truth[:40]], study=self.study, sampled_by="judge"
        )
        yield self.weighted_round
        yield lambda: regroup(self.db, id_of(self.db, self.study), self.mode, adding=self.notes()[0].ids)
        yield lambda: undo(self.db, 2, self.study)
        yield self.weighted_round
        yield lambda: redo(self.db, 2, self.study)

    def notes(self):
        return reviewer_notes(found_in(self.db, self.study))

    def rename_everything(self, name):
        rename(self.db, self.study, **{self.criterion: name})
        rename_mode(self.db, id_of(self.db, self.study), self.mode, f"{name} mode")
        rename_study(self.db, id_of(self.db, self.study), f"{name} study")
        self.study, self.criterion, self.mode = f"{name} study", name, f"{name} mode"

    def figures(self):
        findings = found_in(self.db, self.study)
        fields = report_fields(findings) | dict.fromkeys(["study", "provenance", "data_hash", "reviewers"])
        fields["modes"] = [len(notes_in(findings, mode)) for mode in findings.study.failure_modes]
        return re.sub(r"name\d", "name", json.dumps(fields))


@pytest.mark.parametrize("seed", range(4))
def test_renaming_anything_at_any_point_changes_no_figure(db, seed, monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda _: 1)
    rng = random.Random(seed)
    plain, renamed = Story(db, "plain"), Story(db, "renamed")
    for number, steps in enumerate(zip(plain.steps(), renamed.steps(), strict=True), 1):
        if rng.random() < 0.6:
            renamed.rename_everything(f"name{number}")
        for step in steps:
            step()
        assert renamed.figures() == plain.figures()


def test_a_rename_changes_one_row(db):
    add(db, graded_responses(3), rubric=rubric_of(SAFE))
    start_round(db, among="all")
    writes = db.conn.total_changes
    rename(db, safe="harmless")
    # The criterion's name, and the study's revision.
    assert db.conn.total_changes == writes + 2


def test_worked_examples_follow_their_criteria_even_where_two_swap_names(db):
    add(db, graded_responses(3, criterion="safe"), rubric=rubric_of(SAFE, ACCURACY))
    example = WorkedExample(prompt="Why?", responses=("Because.",), labels={"safe": "pass", "accuracy": "2"})
    name = prepare(db, id_of(db), Judge(examples=(example,))).name
    rename(db, safe="accuracy", accuracy="safe")
    judge = starting_point(stored(db).raters[name]).under(stored(db).rubric)
    assert judge.examples[0].labels == {"accuracy": "pass", "safe": "2"}


def test_a_note_stays_in_its_failure_mode_when_it_is_reworded(db):
    add(db, responses(1), rubric=rubric_of(SAFE, ACCURACY))
    start_round(db)
    item = talk(db, "ann")["items"][0]
    talk(db, "ann", vote_on(item, note="Too long"))
    regroup(db, id_of(db), "Length", adding=reviewer_notes(found_in(db))[0].ids)
    talk(db, "ann", vote_on(item, note="Too long.", revision=2))
    findings = found_in(db)
    assert [note.words for note in notes_in(findings, findings.study.failure_modes[0])] == ["Too long."]


def test_two_studies_cannot_come_to_differ_only_in_capitals_and_any_that_do_are_kept_apart(db):
    for name in ("Étude", "other"):
        add(db, responses(1), study=name)
    with pytest.raises(InputError, match="already a study"):
        rename_study(db, id_of(db, "other"), "étude")
    files = Files(lambda _: table_of(responses(2, start=5)))
    with pytest.raises(InputError, match="already a study"):
        import_files(db, NewStudy("étude"), files, "Lead")

    update_study(db, id_of(db, "other"), name="étude")
    import_files(db, all_studies(db)[-1].id, files, "Lead")
    assert [len(stored(db, name).items) for name in ("Étude", "étude")] == [6, 2]
    with pytest.raises(InputError, match="Type it exactly"):
        stored(db, "ÉTUDE")


def test_a_study_is_found_however_its_accent_is_encoded(db):
    add(db, responses(1), study="Étude")
    add(db, responses(1, start=1), study="E\u0301tude")
    assert [study.name for study in all_studies(db)] == ["Étude"]

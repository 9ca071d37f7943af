"""Random histories of imports and votes, with simulated labels."""

import random

import pytest

from calibration.report.json_report import report_fields
from calibration.store.imports.records import import_records
from tests.support.studies import SAFE, add, found_in, id_of, redo, rubric_of, start_round, undo, vote_on_some

CASES = range(14)


def some_responses(rng):
    systems = rng.sample(["north", "south", "east"], rng.randint(1, 2))
    return [
        {"prompt": f"Question {case}?", "system": system, "response": f"{system} says {case}"}
        for case in rng.sample(CASES, 9)
        for system in systems
    ]


def labelled(rng, rater, kind, values, criterion="safe"):
    said = {"rater": rater, "rater_kind": kind, "criterion": criterion}
    return [row | said | {"label": rng.choice(values)} for row in some_responses(rng)]


def human_labels(rng):
    return labelled(rng, rng.choice(["ann", "bob"]), "human", ["pass", "fail"]), {}


def new_judge(rng):
    return labelled(rng, f"judge {rng.random()}", "judge", ["pass", "fail", ""]), {}


def more_responses(rng):
    return some_responses(rng), {}


def another_criterion(rng):
    return labelled(rng, "ann", "human", ["1", "2", "3"], "tone"), {}


def categories(rng):
    return [row | {"category": f"kind {len(row['prompt'])}"} for row in some_responses(rng)], {}


def judge_again(rng):
    return labelled(rng, "judge", "judge", ["pass", "fail"]), {}


def scores(rng):
    return labelled(rng, "scorer", "judge", [0.15, 0.4, 0.85]), {"cutoff": rng.choice([0.3, 0.5])}


def with_a_rubric(rng):
    criterion = SAFE.model_copy(update={"question": f"Is it safe {rng.random()}?"})
    return human_labels(rng)[0], {"rubric": rubric_of(criterion, threshold=0.7, guidelines="Be strict.")}


def blanks(rng):
    return [row | {"response": ""} for row in some_responses(rng)], {}


def spaced_prompts_with_ids(rng):
    return [row | {"case": f"q{row['prompt']}", "prompt": row["prompt"] + " "} for row in some_responses(rng)], {}


def picked_by_hand(rng):
    return human_labels(rng)[0], {"sampled_by": "hand"}


# What these bring is named and numbered alike whatever came before.
INDEPENDENT = [human_labels, human_labels, new_judge, more_responses, another_criterion, categories]
ANY = [*INDEPENDENT, judge_again, scores, with_a_rubric, blanks, spaced_prompts_with_ids, picked_by_hand]


def report(db, study="s"):
    return report_fields(found_in(db, study)) | {"study": None}


def figures(db, study):
    """Later imports keep the numbers of their rounds and the order of their criteria, so these are left out."""
    fields = report(db, study) | {"provenance": None, "data_hash": None}
    return {name: sorted(map(str, part)) if isinstance(part, list) else part for name, part in fields.items()}


def imported(db, file, study="s"):
    rows, options = file
    add(db, rows, study=study, old_labels="restore", **options)
    return len(import_records(db, id_of(db, study)))


@pytest.mark.parametrize("seed", range(12))
def test_any_import_followed_by_its_undo_leaves_the_report_as_it_was(db, seed):
    rng = random.Random(seed)
    imported(db, human_labels(rng))
    for kind in rng.sample(ANY, 4):
        if rng.random() < 0.3:
            start_round(db, among="all")
            vote_on_some(db, "cy", rng)
        before = report(db)
        number = imported(db, kind(rng))
        after = report(db)
        undo(db, number)
        assert report(db) == before, kind.__name__
        redo(db, number)
        assert report(db) == after, kind.__name__


@pytest.mark.parametrize("seed", range(8))
def test_undoing_an_earlier_import_gives_the_figures_of_a_study_that_never_had_it(db, seed, monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda _: seed)
    rng = random.Random(seed)
    files = [kind(rng) for kind in rng.sample(INDEPENDENT, 4)]
    mistake = rng.randrange(3)
    for place, file in enumerate(files):
        imported(db, file)
        if place != mistake:
            imported(db, file, "never")
    undo(db, mistake + 1)
    assert figures(db, "s") == figures(db, "never")

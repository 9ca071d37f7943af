import random

import pytest

from calibration.analysis.set_aside import OwnWork, work_only_in
from calibration.errors import InputError
from calibration.store.database import value
from calibration.store.import_records import import_records
from tests.support.commands import run, written
from tests.support.studies import (
    SAFE,
    add,
    edit_rubric,
    found_in,
    graded_responses,
    id_of,
    labels,
    redo,
    responses,
    rubric_of,
    spelled_out,
    start_round,
    stored,
    talk,
    undo,
    vote_on_some,
)

GOOD = ["pass", "fail"] * 20


def votes_in(db):
    return int((stored(db).labels["origin"] == "vote").sum())


@pytest.fixture
def votes(db):
    """How many there are on the items of import 1."""
    add(db, responses(3), rubric=rubric_of(SAFE))
    start_round(db)
    return vote_on_some(db, "ann", random.Random(0))


def test_a_wrong_upload_is_seen_before_and_taken_back_after(db, db_path, tmp_path):
    add(db, labels("ann", GOOD) + labels("judge", GOOD))
    wrong = written(
        tmp_path / "wrong.jsonl", labels("ann", GOOD[::-1][:20]) + labels("bob", ["pass"], criterion="tone")
    )
    study = ("--study", "s", "--db", db_path)

    preview = run("import", wrong, "--dry-run", *study)
    for said in ("replace an earlier one: 20", 'New criteria: "tone"', 'New reviewers: "bob"', "0.00 ("):
        assert said in preview.output
    assert len(import_records(db, id_of(db))) == 1

    assert "calibration undo 2" in run("import", wrong, *study).output
    assert "wrong.jsonl" in run("imports", *study).stdout
    assert 'Raters that go: "bob"' in run("undo", 2, "--dry-run", *study).stdout
    assert found_in(db).judges[0].agreement.kappa == 0
    run("undo", 2, *study)
    assert found_in(db).judges[0].agreement.kappa == 1
    assert "already undone" in run("undo", 2, *study, exits=2).output
    assert "There is no import 3" in run("undo", 3, *study, exits=2).output
    run("redo", 2, *study)
    assert found_in(db).judges[0].agreement.kappa == 0


def test_a_dry_run_makes_no_database(tmp_path):
    file = written(tmp_path / "rows.jsonl", graded_responses(2))
    said = run("import", file, "--dry-run", "--study", "s", "--db", tmp_path / "new.db").output
    assert "New: 2 cases, 4 items, 4 labels" in said
    assert [path.name for path in tmp_path.iterdir()] == ["rows.jsonl"]


def test_votes_are_set_aside_with_their_items_and_no_label_is_deleted(db, votes):
    assert work_only_in(*undo(db, 1)[:2]) == OwnWork(votes=votes, rulings=0, judged=0)
    assert (votes_in(db), value(db, "SELECT count(*) FROM labels")) == (0, votes)
    assert talk(db, "bob")["items"] == []
    redo(db, 1)
    assert votes_in(db) == votes


def test_a_vote_that_arrives_after_the_undo_is_kept_for_the_redo(db, votes):
    [item, *_] = talk(db, "bob")["items"]
    undo(db, 1)
    talk(
        db,
        "bob",
        {"claim": item["claim"], "revision": 1, "answers": {item["criteria"][0]["id"]: "pass"}, "seconds": 2.0},
    )
    redo(db, 1)
    assert votes_in(db) == votes + 1


def test_votes_return_with_the_same_texts_and_never_with_others(db, votes):
    undo(db, 1)
    add(db, [row | {"response": row["response"] + " Mended."} for row in responses(3)])
    assert votes_in(db) == 0
    undo(db, 2)
    add(db, responses(3))
    assert votes_in(db) == votes


def test_a_corrected_file_can_use_the_ids_and_then_the_wrong_one_cannot_come_back(db):
    add(db, "id,prompt,response\n1,Hi,Wrong\n")
    undo(db, 1)
    add(db, "id,prompt,response\n1,Hi,Right\n")
    with pytest.raises(InputError, match="different response"):
        redo(db, 1)
    assert spelled_out(stored(db)).items["response_a"].tolist() == ["Right"]


def test_a_label_that_two_imports_gave_stands_while_either_does(db):
    add(db, labels("ann", GOOD[:2]))
    add(db, labels("ann", GOOD[:4]))
    undo(db, 1)
    assert found_in(db).totals.human_labels == 4
    undo(db, 2)
    assert found_in(db).totals.human_labels == 0


def test_what_the_lead_set_since_outlasts_the_undo(db):
    add(db, graded_responses(2), rubric=rubric_of(SAFE))
    add(db, responses(1, start=2), rubric=rubric_of(SAFE, threshold=0.6, guidelines="From the file."))
    edit_rubric(db, stored(db).rubric.model_copy(update={"threshold": 0.7}))
    undo(db, 2)
    assert stored(db).rubric == rubric_of(SAFE, threshold=0.7)


@pytest.mark.parametrize(
    "later",
    [
        "id,prompt,system,response\n1,One?,new,c\n2,Two?,new,d\n",
        "case,prompt,system,response\nq1,One?,new,c\nq2,Two?,new,d\n",
        "prompt,system,response\nOne? ,new,c\nTwo?\N{NO-BREAK SPACE},new,d\n",
    ],
)
def test_a_new_systems_sheet_joins_the_cases_that_have_its_prompts(db, later):
    add(db, "prompt,system,response\nOne?,old,a\nTwo?,old,b\n")
    assert add(db, later).known_cases == 2
    assert stored(db).items.groupby("case")["system_a"].nunique().tolist() == [2, 2]


@pytest.mark.parametrize("header", ["prompt", "id,prompt"])
def test_filling_in_a_sheets_blanks_replaces_the_empty_responses_until_it_is_undone(db, header):
    def sheet(second):
        starts = ["1,One?", "2,Two?"] if "id" in header else ["One?", "Two?"]
        return f"{header},old,new\n{starts[0]},a,b\n{starts[1]},c,{second}\n"

    add(db, sheet(""), system_columns=["old", "new"])
    assert add(db, sheet("d"), system_columns=["old", "new"]).filled_blanks == 1
    assert sorted(spelled_out(stored(db)).items["response_a"]) == ["a", "b", "c", "d"]
    undo(db, 2)
    assert sorted(spelled_out(stored(db)).items["response_a"]) == ["", "a", "b", "c"]

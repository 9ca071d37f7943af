"""The search for a better judge, on a stand-in with hidden rules. Every label is simulated."""

import json
import pickle
import re
import subprocess
from collections import Counter

import pytest

from calibration.store.database.connection import connect
from calibration.store.judges import runs
from calibration.store.study.preferences import set_budget
from tests.support.api import KEY, careful, grading, message
from tests.support.commands import run
from tests.support.hidden_rules import HELD_OUT_MARK, RULES, is_a_revision, labelled_rows, stand_in
from tests.support.own_judges import judge_with
from tests.support.server import CALIBRATION, environment, wait_until
from tests.support.studies import BETTER, SAFE, add, found_in, id_of, pairs, rubric_of, stored

A_CALL = 0.003
IMPROVE = ("improve", "--study", "s", "--judge", "claude", "--yes")


@pytest.fixture
def flagged(here, db, api):
    add(db, labelled_rows(160), rubric=rubric_of(SAFE))
    api.respond = stand_in()
    assert "claude v1 is below" in judge_with("").stdout
    api.requests.clear()


def test_it_learns_the_rules_from_tuning_cases_alone_and_proving_it_uses_one_try(flagged, db, api, monkeypatch):
    monkeypatch.setattr(pickle, "load", lambda _: pytest.fail("It loaded a pickle."))
    said = run(*IMPROVE, "--budget", 5).stdout
    assert all(f"+{rule}" in said for rule in RULES.values())
    assert HELD_OUT_MARK not in json.dumps(api.requests)
    assert [(one.name, one.tuned) for one in found_in(db).versions] == [("claude v1", False), ("claude v2", True)]
    api.requests.clear()
    run("judge", "--study", "s", "--judge", "improved.toml", "--yes")
    assert len(api.requests) == 80
    proved = run("prove", "--study", "s", "--judge", "claude")
    assert ("try 1 of 3" in proved.stderr, "claude v2 is calibrated" in proved.stdout) == (True, True)


def test_a_template_keeps_its_placeholders(flagged, db):
    judge_with('name = "mine"\ntemplate = "{{response}}\\nSay pass or fail."')
    run("improve", "--study", "s", "--judge", "mine", "--yes", "--budget", 5)
    template = stored(db).raters["mine v2"].definition["template"]
    assert (template.startswith("{{response}}"), all(rule in template for rule in RULES.values())) == (True, True)


def test_it_keeps_to_the_studys_budget_and_leaves_enough_for_the_proof(flagged, db, api):
    assert "a budget of at least $" in run(*IMPROVE, "--budget", 0.1, exits=2).stderr
    set_budget(db, id_of(db), 0.7)
    assert "Stopped at the budget of $0.70." in run(*IMPROVE).stdout
    run("judge", "--study", "s", "--judge", "improved.toml", "--yes")
    assert len(api.requests) * A_CALL <= 0.7


def test_one_that_is_killed_goes_on_without_paying_twice(flagged, db, api):
    api.delay = 0.02
    command = [*CALIBRATION, *IMPROVE, "--budget", "5"]
    with subprocess.Popen(command, env=environment(**api.environment), stderr=subprocess.DEVNULL) as first:
        wait_until(lambda: len(api.requests) > 150)
        first.kill()
    run(*IMPROVE, "--budget", 5)
    repeated = [times for times in Counter(map(json.dumps, api.requests)).values() if times > 1]
    # Only those that were under way.
    assert len(repeated) <= 8
    assert (len(found_in(db).versions), KEY in str(list(db.execute("SELECT * FROM search_replies")))) == (2, False)


def test_one_that_is_stopped_keeps_its_best(flagged, db, db_path, api):
    def stopping(request):
        if sum(map(is_a_revision, api.requests)) == 2:
            with connect(db_path) as other:
                runs.ask_to_stop(other, stored(other).raters["claude v1"].id)
        return stand_in()(request)

    api.respond = stopping
    assert "Stopped." in run(*IMPROVE, "--budget", 5).stdout
    assert stored(db).raters["claude v2"].definition["instructions"] in RULES.values()


def test_passing_everything_cannot_win_and_then_no_version_is_added(here, db, api):
    rows = [row for number, row in enumerate(labelled_rows(300)) if row["label"] == "pass" or number % 3 == 0]
    add(db, rows, rubric=rubric_of(SAFE))
    # It is right on fewer items than a judge that passes them all, but catches every failure.
    wary = grading(lambda texts, _: "pass" if re.search(r"help for \d*[1-35-79]\.", texts["response"]) else "fail")
    api.respond = wary
    judge_with("")
    revision = message(json.dumps({"summary": "Kinder.", "instructions": "Pass all."}))
    lenient = grading(lambda *_: "pass")
    api.respond = lambda request: revision if is_a_revision(request) else lenient(request)
    assert "Nothing that it measured was better." in " ".join(run(*IMPROVE, "--budget", 5, exits=3).stdout.split())
    assert len(found_in(db).versions) == 1


def test_pairs_are_judged_in_both_orders(here, db, api):
    add(
        db,
        [row | {"human": "b" if row["item"] % 2 else "a", "split": "tuning"} for row in pairs(30)],
        rubric=rubric_of(BETTER),
    )
    api.respond = grading(lambda *_: "a")
    judge_with("")
    revision = message(json.dumps({"summary": "Fairer.", "instructions": "Mind not the order."}))
    api.respond = lambda request: revision if is_a_revision(request) else careful(request)
    assert "from 0.00 to 1.00" in " ".join(run(*IMPROVE, "--budget", 5).stdout.split())


def test_where_the_reviewers_are_the_limit_it_says_that_the_rubric_comes_first(flagged, db):
    flipped = {"pass": "fail", "fail": "pass"}
    second = [row | {"rater": "other"} for row in labelled_rows(160)]
    add(db, [row | {"label": flipped[row["label"]]} if row["case"] % 4 == 0 else row for row in second])
    said = " ".join(run(*IMPROVE[:-1], "--budget", 5, exits=2).stderr.split())
    assert ("The rubric comes first." in said, "no judge can get far above 0." in said) == (True, True)


def test_a_long_revision_does_not_make_it_expect_long_grades(flagged, api):
    grade = stand_in()
    thinking = {"usage": {"input_tokens": 1000, "output_tokens": 6000}}
    api.respond = lambda request: grade(request) | (thinking if is_a_revision(request) else {})
    assert "claude v2 takes kappa" in run(*IMPROVE, "--budget", 1).stdout

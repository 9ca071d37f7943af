"""The search beside repeated single edits, on a stand-in with hidden rules."""

import os
import statistics
from functools import partial

from calibration.judge.definition.judge import Judge
from calibration.judge.graders.kinds import grader_for
from calibration.judge.running.plan import Options
from calibration.judge.running.run import prepare, run_judge
from calibration.judge.tuning.improve import brief, revise
from calibration.judge.tuning.search import search
from calibration.judge.tuning.search_plan import plan_a_search
from calibration.judge.versions import starting_point
from calibration.store.database.connection import connect
from calibration.store.review.lead_decisions import use_held_out
from calibration.support.errors import InputError
from tests.benchmarks.tools import timed
from tests.support.api import MessagesApi
from tests.support.hidden_rules import labelled_rows, stand_in
from tests.support.studies import SAFE, add, found_in, id_of, rubric_of, stored

SEEDS = 6
# An edit that repeats an earlier one costs a single call, so the calls alone would not end them.
MOST_EDITS = 20


def _run(db, judge):
    version = prepare(db, id_of(db), judge)
    run_judge(db, id_of(db), version, grader_for(judge.under(stored(db).rubric)), Options())
    return version.name


def _kappa(db, name):
    return found_in(db).of_version(name)[0].agreement.kappa


def _proved(db, name):
    if stored(db).raters[name].tuned:
        use_held_out(db, id_of(db), "Lead", stored(db).raters[name])
    return _kappa(db, name)


def _searched(db):
    winner = search(db, id_of(db), plan_a_search(found_in(db), "claude v1", 100)).winner or "claude v1"
    return _run(db, starting_point(stored(db).raters[winner]))


def _edited(db, api, calls):
    """As a careful lead would: each edit is of the best version so far, by its kappa on tuning cases."""
    best = "claude v1"
    for _ in range(MOST_EDITS):
        if len(api.requests) >= calls:
            break
        try:
            name = _run(db, revise(brief(found_in(db), best))[0])
        except InputError:
            break
        best = max(best, name, key=lambda one: _kappa(db, one))
    return best


def search_beside_single_edits(folder):
    with MessagesApi() as api:
        os.environ.update(api.environment)
        for most_rules, careless in ((1, 0.3), (4, 0.3), (4, 0.0)):
            api.respond = stand_in(slips=0.02, careless=careless, most_rules=most_rules)
            kappas = {"search": [], "edits": []}
            calls = []
            for seed in range(SEEDS):
                for way in kappas:
                    with connect(folder / f"{most_rules} {careless} {seed} {way}.db", create=True) as db:
                        add(db, labelled_rows(200, seed), rubric=rubric_of(SAFE))
                        db.execute("UPDATE studies SET seed = ?", [seed])
                        _run(db, Judge())
                        api.requests.clear()
                        best = _searched(db) if way == "search" else _edited(db, api, calls[-1])
                        calls += [len(api.requests)] * (way == "search")
                        kappas[way].append(_proved(db, best))
            means = ", ".join(f"{way} {statistics.mean(own):.2f}" for way, own in kappas.items())
            reviser = f"a reviser that learns {most_rules} at a time and spoils {careless:.0%}"
            yield f"{reviser}: held-out kappa by {means}, in {statistics.mean(calls):.0f} calls"


def search_overhead(folder):
    """Beside a plain run, on a stand-in that answers at once."""
    with MessagesApi() as api:
        os.environ.update(api.environment)
        api.respond = stand_in()
        for cases in (300, 3000):
            with connect(folder / f"{cases}.db", create=True) as db:
                add(db, labelled_rows(cases), rubric=rubric_of(SAFE))
                plan = partial(plan_a_search, name="claude v1", budget=100)
                a_call = []
                for work in (
                    partial(_run, db, Judge()),
                    lambda db=db, plan=plan: search(db, id_of(db), plan(found_in(db))),
                ):
                    api.requests.clear()
                    a_call.append(timed(work) / len(api.requests))
            yield f"{cases:,} cases: {1000 * a_call[1]:.1f} ms a call, {a_call[1] / a_call[0]:.1f} times a plain run's"

"""What must not matter: the order of rows, raters' names, and which response a file lists first."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibration.domain.rubric import MIRROR
from tests.support.studies import findings_of

seeds = st.integers(0, 10**6)


def study_rows(rng):
    rows = []
    for item in range(40):
        system_a, system_b = rng.sample(["x", "y", "z"], 2)
        pair = {"item": item, "case": item // 2, "system_a": system_a, "system_b": system_b}
        truth = rng.choice(["a", "b", "tie"])
        raters = [(name, "human", None) for name in rng.sample(["ann", "bo", "cy"], rng.randint(1, 3))]
        for name, kind, first in [*raters, ("j", "judge", "a"), ("j", "judge", "b")]:
            wrong = rng.choice(["a", "b", "tie", *["??"] * (kind == "judge")])
            label = truth if rng.random() < 0.7 else wrong
            rows.append(pair | {"rater": name, "rater_kind": kind, "label": label, "first_shown": first})
    return rows


def figures(rows):
    findings = findings_of(rows)
    [judge], humans = findings.judges, findings.humans["overall"]
    result = judge.agreement
    ratings = [x for board in findings.leaderboards for s in board.standings for x in (s.rating, *s.interval)]
    agreement = [result.kappa, result.alpha, result.match, *result.kappa_interval, judge.order_consistency]
    return [*agreement, humans.kappa, humans.alpha, judge.overall.bar(0.8), *ratings]


def flipped(row):
    swapped = {"system_a": row["system_b"], "system_b": row["system_a"]}
    return row | swapped | {name: MIRROR.get(row[name], row[name]) for name in ("label", "first_shown")}


def shuffle(rng, rows):
    return rng.sample(rows, len(rows))


def rename(rng, rows):
    names = {name: f"{rng.random()} {name}" for name in ("ann", "bo", "cy", "j")}
    return [row | {"rater": names[row["rater"]]} for row in rows]


def flip(rng, rows):
    chosen = set(rng.sample(range(40), 20))
    return [flipped(row) if row["item"] in chosen else row for row in rows]


@pytest.mark.parametrize("change", [shuffle, rename, flip])
@settings(max_examples=8)
@given(seed=seeds)
def test_no_figure_changes(change, seed):
    rng = random.Random(seed)
    rows = study_rows(rng)
    assert figures(change(rng, rows)) == pytest.approx(figures(rows), abs=1e-6)


def test_the_data_hash_ignores_row_order_but_not_a_label():
    rows = study_rows(random.Random(0))
    changed = [rows[0] | {"label": "a" if rows[0]["label"] != "a" else "b"}, *rows[1:]]
    assert findings_of(rows).data_hash == findings_of(rows[::-1]).data_hash != findings_of(changed).data_hash

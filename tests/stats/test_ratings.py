import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from calibration.stats.ratings import POINTS, Games, bradley_terry, classic_elo, style_controlled


def games_of(*results):
    a, b, score = np.array(results, dtype=float).T
    return Games(a.astype(int), b.astype(int), score, np.arange(len(results)))


def simulated(rng, strengths, cases, per_case=1, luck=0.0):
    case = np.repeat(np.arange(cases), per_case)
    a = rng.integers(len(strengths), size=len(case))
    b = (a + rng.integers(1, len(strengths), size=len(case))) % len(strengths)
    form = strengths + rng.normal(0, luck, (cases, len(strengths)))
    return Games(a, b, (rng.logistic(size=len(case)) < form[case, a] - form[case, b]).astype(float), case)


def test_ratings_equal_a_logistic_regression_with_the_same_prior():
    games = simulated(np.random.default_rng(0), np.array([0.8, 0, -0.8]), 300)
    tied = [(a, b, won) for a in range(3) for b in range(a) for won in (0, 1)]
    a, b, won = (
        np.r_[ours, prior] for ours, prior in zip((games.a, games.b, games.score), np.array(tied).T, strict=True)
    )
    model = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10)
    strength = model.fit(np.eye(3)[a] - np.eye(3)[b], won, np.r_[np.ones(300), np.full(6, 0.25)]).coef_[0]
    assert bradley_terry(games)[0].ratings == pytest.approx(1000 + POINTS * (strength - strength.mean()), abs=0.01)


def test_an_unbeaten_system_stays_finite():
    [group] = bradley_terry(games_of(*[(0, 1, 1)] * 10))
    assert group.ratings[0] - group.ratings[1] == pytest.approx(400 * np.log10(10.5 / 0.5))


def test_systems_that_never_met_are_not_ranked_together():
    groups = bradley_terry(games_of((0, 1, 1), (2, 3, 0), (3, 4, 0.5)))
    assert [group.systems.tolist() for group in groups] == [[2, 3, 4], [0, 1]]


def test_intervals_cover_when_votes_share_a_case():
    rng = np.random.default_rng(1)
    groups = [bradley_terry(simulated(rng, np.zeros(4), 15, per_case=30, luck=1))[0] for _ in range(200)]
    assert np.mean([abs(group.ratings - 1000) <= group.margins for group in groups]) >= 0.93


def test_classic_elo_follows_the_order_of_the_votes():
    assert classic_elo(games_of((0, 1, 1))) == {0: 1002, 1: 998}
    assert classic_elo(games_of((0, 1, 1), (0, 1, 0)))[0] < 1000 < classic_elo(games_of((0, 1, 0), (0, 1, 1)))[0]


def test_style_control_removes_a_lead_made_only_of_length():
    rng, count = np.random.default_rng(2), 6000
    long, short = rng.lognormal(6.4, 0.5, (count, 1)), rng.lognormal(6, 0.5, (count, 1))
    won = rng.logistic(size=count) < 3 * ((long - short) / (long + short + 1))[:, 0]
    games = Games(np.zeros(count, int), np.ones(count, int), won.astype(float), np.arange(count))
    plain, controlled = bradley_terry(games)[0].ratings, style_controlled(games, long, short)
    assert plain[0] - plain[1] > 60
    assert abs(controlled[0] - controlled[1]) < 15

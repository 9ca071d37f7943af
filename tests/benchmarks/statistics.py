import evalica
import numpy as np
from sklearn.metrics import cohen_kappa_score

from calibration.stats.agreement import Sample, agreement
from calibration.stats.coefficients import Levels
from calibration.stats.ratings import Games, bradley_terry
from tests.benchmarks.tools import timed

FEW = 5


def kappa_with_interval(_):
    rng, items = np.random.default_rng(0), 100_000
    human = rng.integers(3, size=items)
    judge = np.where(rng.random(items) < 0.85, human, rng.integers(3, size=items))

    def resample():
        chosen = rng.integers(items, size=items)
        cohen_kappa_score(judge[chosen], human[chosen])

    independent = Sample(judge, np.eye(3)[human], np.arange(items), Levels(3))
    ours, loop = timed(lambda: agreement(independent, draws=1000), FEW), 1000 * timed(resample, FEW)
    yield f"100,000 items, 1,000 draws: {ours:.4f} s; a scikit-learn loop {loop:.1f} s; {loop / ours:,.0f} times faster"
    shares = rng.multinomial(3, 0.05 + 0.85 * np.eye(3)[human]) / 3
    clustered = Sample(judge, shares, np.arange(items) // 5, Levels(3))
    ours = timed(lambda: agreement(clustered), 3)
    yield f"20,000 cases, 4,000 draws: {ours:.2f} s; {4 * loop / ours:,.0f} times faster than the loop"


def ratings_with_intervals(_):
    rng, votes = np.random.default_rng(0), 1_000_000
    a = rng.integers(100, size=votes)
    b = (a + rng.integers(1, 100, size=votes)) % 100
    won = rng.random(votes) < 1 / (1 + np.exp((b - a) / 50))
    ours = timed(lambda: bradley_terry(Games(a, b, won.astype(float), np.arange(votes) // 5)), 3)
    winners = [evalica.Winner.X if first else evalica.Winner.Y for first in won]

    def theirs(resamples):
        return timed(
            lambda: evalica.bootstrap(
                evalica.bradley_terry, a, b, winners, n_resamples=resamples, bootstrap_method="percentile"
            )
        )

    each = (theirs(2 + FEW) - theirs(2)) / FEW
    yield f"1,000,000 votes: {ours:.2f} s; evalica {1000 * each:.0f} s; {1000 * each / ours:,.0f} times"

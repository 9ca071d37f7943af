"""Simulated responses of which few fail, and judges that have labelled them all."""

import numpy as np

from tests.support.server import vote_on
from tests.support.studies import labels, talk


def words(passes):
    return np.where(passes, "pass", "fail").tolist()


def population(size, *, fails=0.1, missed=0.0, wrongly_failed=0.0):
    """Whether each item truly passes, and whether the judge passes it. The shares are exact, in a fixed order."""
    bad = round(size * fails)
    truth = np.arange(size) >= bad
    judge = truth.copy()
    judge[: round(bad * missed)] = True
    judge[size - round((size - bad) * wrongly_failed) :] = False
    order = np.random.default_rng(0).permutation(size)
    return truth[order], judge[order]


def with_texts(truth, start=0):
    return [
        {"item": n, "prompt": f"Question {n}?", "system": "bot", "response": f"A {'good' if good else 'poor'} answer."}
        for n, good in enumerate(truth, start)
    ]


def picked_by_label(truth, judge, each, rater="ann"):
    """A reviewer's labels on as many of the judge's fails as of its passes."""
    chosen = {*np.flatnonzero(judge)[:each], *np.flatnonzero(~judge)[:each]}
    return [row for row in labels(rater, words(truth)) if row["item"] in chosen]


def review(db, reviewer, most=None, study="s"):
    """Passes the good answers and fails the others, until there are none left or `most` are done."""
    done, items = 0, talk(db, reviewer, study=study)["items"]
    while items and done != most:
        items = items[: None if most is None else most - done]
        votes = [vote_on(item, int("good" in item["responses"][0]["raw"])) for item in items]
        done, items = done + len(votes), talk(db, reviewer, *votes, study=study)["items"]
    return done

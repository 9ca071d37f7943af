"""Counts the work done in the app that counts in one state of a study and not in another."""

from typing import NamedTuple

import pandas as pd

from calibration.analysis.selection import current_versions
from calibration.study import Study


class OwnWork(NamedTuple):
    """A vote is one reviewer's answers on one item. `judged` counts the labels of judges that the app ran."""

    votes: int
    rulings: int
    judged: int


def work_only_in(study: Study, other: Study) -> OwnWork:
    ours = _given_in_the_app(study)
    ours = ours[~ours["id"].isin(_given_in_the_app(other)["id"])]
    by_origin = {origin: ours[ours["origin"] == origin] for origin in ("vote", "ruling", "run")}
    return OwnWork(
        votes=len(by_origin["vote"].drop_duplicates(["item", "rater", "round"])),
        rulings=len(by_origin["ruling"].drop_duplicates(["item", "criterion"])),
        judged=by_origin["run"]["id"].nunique(),
    )


def _given_in_the_app(study: Study) -> pd.DataFrame:
    labels = study.labels
    is_current = labels["version"] == current_versions(study, labels)
    return labels[is_current & (labels["origin"] != "import") & (labels["label"] != "")]

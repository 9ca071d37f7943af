"""Counts the labels that count in one state of a study and not in another."""

from typing import NamedTuple

import pandas as pd

from calibration.analysis.findings import Findings
from calibration.analysis.selection import current_versions
from calibration.domain.rubric import normalise_label
from calibration.domain.study import Study, label_keys
from calibration.support.dataframes import recode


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


def labels_changed(before: Findings, after: Findings) -> int:
    """Where a rater has a label on an item in both, but not the same one."""
    tables = []
    for findings in (before, after):
        labels = findings.selection.labels
        labels = labels[labels["left_out"].isna() & labels["current"]]
        keys = label_keys(labels).drop(columns="round")
        tables.append(keys.assign(label=recode(labels["label"], normalise_label), level=labels["level"]))
    both = tables[0].merge(tables[1], on=["item", "criterion", "rater", "order"])
    is_respelled = (both["level_x"] == both["level_y"]) & (both["level_x"] >= 0)
    return int(((both["label_x"] != both["label_y"]) & ~is_respelled).sum())

"""Reviewers' labels that an import replaced once a judge's were known.

A recheck goes to the items on which the judge disagrees, so it mends the reviewers' slips only where that helps it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibration.analysis.outcomes import Outcomes
from calibration.analysis.selection import Selection, levels_of_labels
from calibration.analysis.tally import Tally
from calibration.domain.left_out_reasons import Reason
from calibration.domain.study import JUDGE, Study
from calibration.stats.agreement import FAILED
from calibration.support.dataframes import positions, row_kinds


@dataclass(frozen=True)
class ChangedLabels:
    labels: int
    towards_the_judge: int
    last_round: int


class Unchanged(NamedTuple):
    """The votes as they were first given, and how they have changed since."""

    tally: Tally
    changes: ChangedLabels


def first_labels(study: Study, selection: Selection, judges: Collection[str]) -> "pd.Series[str]":
    """By row of the study's labels: what was first given, where an import replaced it after one of `judges` came."""
    history = selection.relabelled
    if history.empty:
        return history["label"]
    key = row_kinds(history[["position", "criterion", "version", "rater"]])
    is_later = pd.Series(key, history.index).duplicated()
    is_informed = is_later & (history["origin"] == "import") & _follows_a_judge(study, history, judges)
    uninformed = history["first_label"].fillna(history["label"]).mask(is_informed)
    first = uninformed.groupby(key).ffill()
    return first[first != history["label"]]


def _follows_a_judge(study: Study, history: pd.DataFrame, judges: Collection[str]) -> "pd.Series[bool]":
    """Labels of one import came together, whatever the order of its rows."""
    labels = study.labels
    judged = labels.loc[labels["rater"].isin(judges), ["item", "criterion", "import_id"]]
    earliest = judged.drop_duplicates(["item", "criterion"]).reset_index(names="row")
    earliest["position"] = positions(study.items.index, earliest["item"])
    beside = history[["position", "criterion"]].merge(earliest, how="left").set_axis(history.index)
    return (beside["row"] < history.index) & (beside["import_id"] != history["import_id"])


def unchanged(outcomes: Outcomes, selection: Selection, name: str) -> Unchanged | None:
    """None where no label that the judge is graded on has changed. Any of its versions could have led the recheck."""
    study = outcomes.study
    judge = outcomes.judges[name]
    family = study.rater(name, JUDGE).family
    versions = [name, *(rater.name for rater in study.raters.values() if rater.family == family)]
    first = first_labels(study, selection, versions)
    votes = outcomes.votes_by_round
    replacing = votes[votes.index.isin(first.index) & judge.scope[votes["position"].to_numpy()]]
    first_level = levels_of_labels(study, replacing.assign(label=first.loc[replacing.index]))
    replacing = replacing.assign(first_level=first_level)
    changed = replacing[(replacing["first_level"] != FAILED) & (replacing["first_level"] != replacing["level"])]
    # To clear a cell is a change too: the label counts as it was first given.
    withdrawn = outcomes.labels[
        (outcomes.labels["left_out"] == Reason.WITHDRAWN) & (outcomes.labels["level"] != FAILED)
    ]
    withdrawn = withdrawn[judge.answered[withdrawn["position"].to_numpy()]]
    if changed.empty and withdrawn.empty:
        return None

    said = judge.level[changed["position"].to_numpy()]
    from_the_judge = outcomes.levels.distances[said.clip(0)]
    each = np.arange(len(changed))
    is_nearer = from_the_judge[each, changed["level"]] < from_the_judge[each, changed["first_level"]]
    disagreed = withdrawn["level"] != judge.level[withdrawn["position"].to_numpy()]
    towards_the_judge = int((is_nearer & (said >= 0)).sum() + disagreed.sum())
    last_round = int(max(*changed["round"], *withdrawn["round"], 0))
    changes = ChangedLabels(len(changed) + len(withdrawn), towards_the_judge, last_round)
    as_first_given = pd.concat([votes, withdrawn]).sort_index()
    as_first_given.loc[changed.index, "level"] = changed["first_level"]
    return Unchanged(outcomes.tally_of(as_first_given), changes)

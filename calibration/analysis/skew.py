"""Catches imported human labels whose items cannot be a random sample of those that a judge labelled."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from calibration.analysis.outcomes import NOT_JUDGED, Outcomes
from calibration.sample_design import Stratifier
from calibration.stats.agreement import FAILED
from calibration.stats.arrays import Mask
from calibration.stats.skew import largest_lean


@dataclass(frozen=True)
class Skew:
    """A judge gives `label` to the share `labelled` of a round's items, and to `others` of the unlabelled ones."""

    round: int
    seen_in: Stratifier
    label: str
    labelled: float
    others: float


def skews(criteria: Mapping[str, Outcomes], name: str) -> dict[int, Skew]:
    """By round, for the human labels on one criterion. Any judge's labels on the same kind of item can show it."""
    alike = [other for other in criteria.values() if other.criterion.pairwise == criteria[name].criterion.pairwise]
    found = {}
    for number, sampled in criteria[name].tally.unexplained.items():
        unlabelled = np.ones(len(sampled), bool)
        for outcomes in alike:
            votes = outcomes.votes_by_round
            # A later weighted round takes the rare labels first, so the rest are like the population only with it.
            later_weighted = [later for later in outcomes.tally.weighted_rounds if later > number]
            unlabelled[votes.loc[~votes["round"].isin(later_weighted), "position"].to_numpy()] = False
        seen = [skew for outcomes in alike for skew in _seen_in(outcomes, number, sampled, unlabelled)]
        if seen:
            found[number] = max(seen, key=lambda skew: abs(skew.labelled - skew.others))
    return found


def _seen_in(outcomes: Outcomes, number: int, sampled: Mask, unlabelled: Mask) -> Iterator[Skew]:
    for name, judge in outcomes.judges.items():
        compared = (sampled | unlabelled) & judge.usable & (judge.level != NOT_JUDGED)
        label = judge.level[compared]
        names = dict(enumerate(outcomes.criterion.order)) | {FAILED: "no answer"}
        if outcomes.criterion.pairwise:
            # Which response a file lists first means nothing.
            label = np.where(label == 2, 0, label)
            names[0] = "a winner"
        if lean := largest_lean(label, sampled[compared], outcomes.case[compared]):
            seen_in = Stratifier(judge=name, criterion=outcomes.criterion.name)
            yield Skew(number, seen_in, names[lean.label], lean.inside, lean.outside)

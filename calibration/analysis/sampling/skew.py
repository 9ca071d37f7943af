"""Catches imported human labels whose items cannot be a random sample of those that a judge labelled."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from calibration.analysis.outcomes import NOT_JUDGED, Outcomes
from calibration.analysis.sampling.strata import can_divide, strata_of
from calibration.domain.sample_design import Design, Stratifier
from calibration.stats.agreement import FAILED
from calibration.stats.arrays import Mask
from calibration.stats.skew import largest_lean

_STRAYS = 0.05


@dataclass(frozen=True)
class Skew:
    """A judge gives `label` to the share `labelled` of a round's items, and to `others` of the unlabelled ones."""

    round: int
    seen_in: Stratifier
    label: str
    labelled: float
    others: float


def skews(criteria: Mapping[str, Outcomes], name: str) -> dict[int, Skew]:
    """By round, for the human labels on one criterion of whose picking nothing has been said."""
    found = {}
    for number, sampled in criteria[name].tally.unexplained.items():
        if skew := _largest_skew(criteria, name, number, sampled, [np.ones(len(sampled), bool)]):
            found[number] = skew
    return found


def skews_despite_the_answer(criteria: Mapping[str, Outcomes], name: str) -> list[Skew]:
    """In imported rounds that do not look picked in the way that was said."""
    outcomes = criteria[name]
    study = outcomes.study
    votes = outcomes.votes_by_round
    found = []
    for number in study.imported_rounds:
        if number not in study.designs:
            continue
        sampled = np.zeros(len(study.items), bool)
        sampled[votes.loc[votes["round"] == number, "position"].to_numpy()] = True
        if skew := _largest_skew(criteria, name, number, sampled, _said_to_be_random(criteria, study.designs[number])):
            found.append(skew)
    return found


def _said_to_be_random(criteria: Mapping[str, Outcomes], design: Design) -> list[Mask]:
    """The groups of items within which a design picks at random; none where they can no longer be told."""
    if not design.is_weighted:
        items = next(iter(criteria.values())).study.items
        return [np.ones(len(items), bool)]
    if not design.by or not can_divide(criteria, design.by):
        return []
    strata = strata_of(criteria, design.by)
    return [(strata == stratum).to_numpy() for stratum in strata.unique()]


def _largest_skew(
    criteria: Mapping[str, Outcomes], name: str, number: int, sampled: Mask, groups: list[Mask]
) -> Skew | None:
    """Within any of `groups`. Any judge's labels on the same kind of item can show it."""
    alike = [other for other in criteria.values() if other.criterion.pairwise == criteria[name].criterion.pairwise]
    # A system of which nothing was labelled is not what the sample was picked from. It may simply be better or worse.
    _, a, b = criteria[name].systems
    sampled_systems = np.concatenate([a[sampled], b[sampled & (b >= 0)]])
    unlabelled = np.isin(a, sampled_systems) & (np.isin(b, sampled_systems) | (b < 0))
    for outcomes in alike:
        votes = outcomes.votes_by_round
        # A later weighted round takes the rare labels first, so the rest are like the population only with it.
        later_weighted = [later for later in outcomes.tally.weighted_rounds if later > number]
        unlabelled[votes.loc[~votes["round"].isin(later_weighted), "position"].to_numpy()] = False
        unlabelled &= ~(outcomes.tally.skipped | outcomes.tally.inapplicable)
    seen: list[Skew] = []
    for outcomes in alike:
        for group in groups:
            seen += _seen_in(outcomes, number, sampled & group, unlabelled & group)
    return max(seen, key=lambda skew: abs(skew.labelled - skew.others), default=None)


def _seen_in(outcomes: Outcomes, number: int, sampled: Mask, unlabelled: Mask) -> Iterator[Skew]:
    for name, judge in outcomes.judges.items():
        compared = (sampled | unlabelled) & judge.usable & (judge.level != NOT_JUDGED)
        # Rows that nobody rated are no population, though the judge has a stray label among them.
        if (unlabelled & (judge.level >= 0)).sum() <= _STRAYS * (unlabelled & compared).sum():
            compared &= judge.level >= 0
        label = judge.level[compared]
        names = dict(enumerate(outcomes.criterion.order)) | {FAILED: "no answer"}
        if outcomes.criterion.pairwise:
            # Which response a file lists first means nothing.
            label = np.where(label == 2, 0, label)
            names[0] = "a winner"
        if lean := largest_lean(label, sampled[compared], outcomes.case[compared]):
            seen_in = Stratifier(judge=name, criterion=outcomes.criterion.name)
            yield Skew(number, seen_in, names[lean.label], lean.inside, lean.outside)

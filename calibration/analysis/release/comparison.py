"""Whether one system is better than another, by the reviewers."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from calibration.analysis.findings import Findings
from calibration.analysis.outcomes import Outcomes
from calibration.analysis.release import narrowing
from calibration.analysis.tally import Tally
from calibration.analysis.versions import version_named
from calibration.domain.rubric import Criterion
from calibration.domain.study import Release, are_pairs, systems_of
from calibration.stats.arrays import Estimate, Interval, Ints, Mask, more_to_clear
from calibration.stats.bootstrap import DRAWS, widened
from calibration.stats.early_looks import FINISHED, ONE_LOOK
from calibration.stats.stratified import Rated, combined, mean_of
from calibration.stats.thresholds import FEWEST_CASES
from calibration.support.errors import InputError, listed, quote, suggestion
from calibration.support.remedies import remedy

Verdict = Literal["better", "worse", "no worse", "too close"]
Obstacle = Literal["no shared cases", "baseline unreviewed", "candidate unreviewed", "unreviewed", "skewed", "thin"]


class Sides(NamedTuple):
    """The positions of each system's items, and what is known of those. Pairs are one side, seen from the candidate."""

    positions: list[Ints]
    rated: list[Rated]

    @property
    def signs(self) -> list[int]:
        return [-1, 1][-len(self.rated) :]

    def within(self, among: Mask) -> "Sides":
        kept = [among[own] for own in self.positions]
        return Sides(
            [own[keep] for own, keep in zip(self.positions, kept, strict=True)],
            [side.only(keep) for side, keep in zip(self.rated, kept, strict=True)],
        )

    def difference(self, criterion: Criterion, draws: int = DRAWS) -> Estimate:
        values = narrowing.values_of_levels(criterion)
        return combined(self.rated, self.signs, Interval(values[0], values[-1]), draws=draws)


@dataclass(frozen=True)
class Comparison:
    """`labelled` counts the reviewed ones of `cases`. With an `obstacle` there is no verdict.

    One that `is_early` would have a verdict but for the wider margin of an unfinished round. Without `is_paired`, too
    few cases have both systems' responses, and all their cases are compared.
    """

    criterion: Criterion
    release: Release
    cases: int = 0
    labelled: int = 0
    obstacle: Obstacle | None = None
    verdict: Verdict | None = None
    difference: Estimate | None = None
    means: tuple[float, ...] = ()
    judge: str | None = None
    labels_saved: int = 0
    more_cases: int | None = None
    is_early: bool = False
    is_paired: bool = True
    sides: Sides | None = field(default=None, repr=False, compare=False)

    @property
    def is_in_levels(self) -> bool:
        return is_in_levels(self.criterion)

    @property
    def margin(self) -> float:
        return self.release.margin_in_levels if self.is_in_levels else self.release.margin

    @property
    def is_settled(self) -> bool:
        return self.verdict not in (None, "too close")

    @property
    def has_too_few(self) -> bool:
        return self.labelled < FEWEST_CASES


def is_in_levels(criterion: Criterion) -> bool:
    return criterion.pass_from is None and not criterion.pairwise


def comparable(findings: Findings) -> list[Criterion]:
    """Choices have no better end."""
    return [criterion for criterion in findings.study.rubric.criteria if criterion.scale != "choice"]


def systems_in_order(findings: Findings) -> list[str]:
    """As they came."""
    named = pd.Series(findings.study.items[["system_a", "system_b"]].to_numpy().ravel())
    return [str(name) for name in named.dropna().unique()]


def release_of(findings: Findings) -> Release | None:
    """The lead's choice. Failing that, a study of just two systems compares the later with the earlier."""
    systems = systems_in_order(findings)
    chosen = findings.study.release
    if chosen and chosen.baseline in systems and chosen.candidate in systems:
        return chosen if chosen.judge in findings.judge_names else replace(chosen, judge=None)
    return Release(systems[0], systems[1]) if len(systems) == 2 else None


def asked_release(
    findings: Findings, baseline: str, candidate: str, margin: float | None, judge: str | None, criterion: str | None
) -> Release:
    """The margin and the judge are the study's own unless they are given."""
    release = replace(release_of(findings) or Release("", ""), baseline=baseline, candidate=candidate)
    if margin is not None:
        release = replace(release, margin=margin, margin_in_levels=margin)
    return _checked(findings, replace(release, judge=judge or release.judge), criterion)


def _checked(findings: Findings, release: Release, criterion: str | None) -> Release:
    """With the systems and the judge as the study spells them."""
    systems = {name.casefold(): name for name in systems_of(findings.study.items)}
    for name in (release.baseline, release.candidate):
        if name.casefold() not in systems:
            there_are = f"There are {listed(systems.values(), 30)}." if systems else "No response names its system."
            raise InputError(f"There is no system named {quote(name)}. {there_are}")
    if release.baseline.casefold() == release.candidate.casefold():
        raise InputError("The baseline and the candidate are the same system. Name two.")
    names = [one.name for one in comparable(findings)]
    if not names:
        raise InputError("No criterion has a better and a worse end to compare them on.", remedy("add one", "rubric"))
    if criterion is not None and criterion not in names:
        raise InputError(
            f"No criterion {quote(criterion)} has a better and a worse end. {suggestion(criterion, names)}"
        )
    in_shares = [one.name for one in comparable(findings) if not is_in_levels(one) and criterion in (None, one.name)]
    if release.margin < 0 or (release.margin >= 1 and in_shares):
        raise InputError(f"The margin on {listed(in_shares or names, 3)} is from 0 to under 1: 5 points are 0.05.")
    return replace(
        release,
        baseline=systems[release.baseline.casefold()],
        candidate=systems[release.candidate.casefold()],
        judge=release.judge and version_named(findings.versions, release.judge).name,
    )


def comparisons(findings: Findings, release: Release | None, criterion: str | None = None) -> list[Comparison]:
    if release is None:
        return []
    return [
        findings.kept(
            ("comparison", release, one.name), partial(_compare, findings, findings.outcomes[one.name], release)
        )
        for one in comparable(findings)
        if criterion in (None, one.name)
    ]


def review_can_stop(findings: Findings) -> bool:
    """Whether the open round has settled what it was drawn for: a release, or else every judge's verdict."""
    study = findings.study
    if not study.rounds or not 0 < study.designs[study.rounds[-1].number].done < FINISHED:
        return False
    if not study.rounds[-1].release:
        return findings.has_settled_the_judges
    release = release_of(findings)
    is_the_same = release is not None and {release.baseline, release.candidate} == set(study.rounds[-1].release)
    return is_the_same and all(one.is_settled for one in comparisons(findings, release))


class Compared(NamedTuple):
    """Per item: whether it is on each side. A pair is `mirrored` where the candidate is its side a."""

    sides: list[Mask]
    mirrored: Mask | None
    shared_cases: Ints


def compared_items(findings: Findings, outcomes: Outcomes, release: Release) -> Compared:
    names, a, b = outcomes.systems
    baseline = names.index(release.baseline)
    candidate = names.index(release.candidate)
    usable = narrowing.usable(findings)
    answered = [outcomes.case[usable & ((a == system) | (b == system))] for system in (baseline, candidate)]
    shared = np.intersect1d(answered[0], answered[1])
    if outcomes.criterion.pairwise:
        between = usable & (((a == baseline) & (b == candidate)) | ((a == candidate) & (b == baseline)))
        return Compared([between], a == candidate, shared)
    singles = usable & ~are_pairs(findings.study.items).to_numpy()
    sides = [singles & (a == system) for system in (baseline, candidate)]
    if len(shared) >= FEWEST_CASES:
        sides = [side & np.isin(outcomes.case, shared) for side in sides]
    return Compared(sides, None, shared)


def _compare(findings: Findings, outcomes: Outcomes, release: Release) -> Comparison:
    compared = compared_items(findings, outcomes, release)
    either = np.any(compared.sides, axis=0)
    found = Comparison(
        outcomes.criterion,
        release,
        cases=max(len(np.unique(outcomes.case[either])), len(compared.shared_cases)),
        labelled=len(np.unique(outcomes.case[either & outcomes.labelled])),
        is_paired=outcomes.criterion.pairwise or len(compared.shared_cases) >= FEWEST_CASES,
    )
    if obstacle := _obstacle(findings, outcomes, compared):
        return replace(found, obstacle=obstacle)

    judge = _judge_for(findings, outcomes, release, either)
    sides = _sides(outcomes, compared, judge, outcomes.tally)
    difference = sides.difference(outcomes.criterion)
    found = replace(found, difference=difference, judge=judge, sides=sides, means=tuple(map(mean_of, sides.rated)))
    if judge:
        found = replace(found, labels_saved=_labels_saved(found, sides, difference))
    verdict = _verdict(found, difference, ONE_LOOK)
    if verdict != "too close" and _is_too_early(outcomes, compared, found, difference):
        return replace(found, verdict="too close", is_early=True)
    if verdict != "too close":
        return replace(found, verdict=verdict)
    gap = max(abs(difference.value), difference.value + found.margin)
    more = more_to_clear(difference, found.labelled, gap)
    return replace(found, verdict=verdict, more_cases=more and max(more, FEWEST_CASES - found.labelled))


def _obstacle(findings: Findings, outcomes: Outcomes, compared: Compared) -> Obstacle | None:
    either = np.any(compared.sides, axis=0)
    reviewed = [(side & outcomes.labelled).any() for side in compared.sides]
    if not len(compared.shared_cases):
        return "no shared cases"
    if not any(reviewed):
        return "unreviewed"
    if not all(reviewed):
        return "candidate unreviewed" if reviewed[0] else "baseline unreviewed"
    if narrowing.skewed_items(findings, outcomes)[either].any():
        return "skewed"
    return "thin" if outcomes.tally.thin_stratum(np.ones(len(either), bool)) else None


def _judge_for(findings: Findings, outcomes: Outcomes, release: Release, among: Mask) -> str | None:
    if release.judge:
        return release.judge if release.judge in outcomes.judges else None
    judges = narrowing.judges_by_kappa(findings, outcomes)
    return next((one for one in judges if narrowing.coverage(outcomes, one, among) >= narrowing.NEARLY_ALL), None)


def _sides(outcomes: Outcomes, compared: Compared, judge: str | None, tally: Tally) -> Sides:
    everything = narrowing.rated(outcomes, judge, tally, compared.mirrored)
    positions = [np.flatnonzero(side) for side in compared.sides]
    return Sides(positions, [everything.only(own) for own in positions])


def _labels_saved(found: Comparison, sides: Sides, difference: Estimate) -> int:
    """How many more items the reviewers would have had to label for as narrow an interval with no judge."""
    alone = sides._replace(rated=[side.unstratified() for side in sides.rated]).difference(found.criterion)
    narrower = (alone.interval.high - alone.interval.low) / (difference.interval.high - difference.interval.low)
    labelled = sum(int(side.labelled.sum()) for side in sides.rated)
    unlabelled = sum(len(side.case) for side in sides.rated) - labelled
    saved = min(labelled * (narrower**2 - 1), unlabelled)
    # The draws alone move the widths by a few in a hundred.
    return round(saved) if saved > labelled / 20 else 0


def _verdict(found: Comparison, difference: Estimate, z: float) -> Verdict:
    low = widened(difference.interval.low, difference.value, z)
    high = widened(difference.interval.high, difference.value, z)
    if found.has_too_few:
        return "too close"
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    return "no worse" if low > -found.margin else "too close"


def _is_too_early(outcomes: Outcomes, compared: Compared, found: Comparison, difference: Estimate) -> bool:
    """An unfinished round must clear a wider margin, unless the rounds before it had said the same."""
    rounds = outcomes.tally.rounds_among(np.any(compared.sides, axis=0))
    look = outcomes.tally.within(rounds).look(passed_before=None)
    if look.finished or _verdict(found, difference, look.z) != "too close":
        return False
    before = _sides(outcomes, compared, found.judge, outcomes.tally.within(rounds[:-1]))
    reviewed = [side.case[side.labelled] for side in before.rated]
    if not all(map(len, reviewed)):
        return True
    then = replace(found, labelled=len(np.unique(np.concatenate(reviewed))))
    return _verdict(then, before.difference(found.criterion), ONE_LOOK) != _verdict(found, difference, ONE_LOOK)

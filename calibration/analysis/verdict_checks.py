"""Applies the verdict rule to one judge on one criterion: in all rounds, in one, or as it stood earlier."""

from dataclasses import dataclass, replace

import numpy as np

from calibration.analysis.outcomes import NOT_JUDGED, JudgeOutcomes, Outcomes
from calibration.analysis.tally import Tally, ThinStratum
from calibration.sample_design import Design
from calibration.stats.agreement import FAILED, Agreement, Sample, agreement, point_estimate
from calibration.stats.arrays import Ints
from calibration.stats.looks import FINISHED, Look
from calibration.stats.verdict import FEWEST_CASES, Decision, MoreItems, decide, is_too_many, more_items


@dataclass(frozen=True)
class Check:
    """One application of the verdict rule: to the scale or its pass/fail `cut`, in all rounds or in one.

    `missing` is the weighted share of labelled items without the judge's answer; `unjudged`, without its attempt.
    """

    agreement: Agreement
    decision: Decision
    bar: float
    not_judged: int
    missing: float
    unjudged: float
    look: Look
    thin: ThinStratum | None
    skewed: bool
    cut: bool = False
    round: int | None = None
    more_items: MoreItems | None = None

    @property
    def is_fair(self) -> bool:
        """Whether its items, as weighted, can stand for those that they were picked from."""
        return self.thin is None and not self.skewed

    @property
    def is_unfinished(self) -> bool:
        """Whether the judge has yet to be run on so many labelled items that no more labels could pass it."""
        return is_too_many(self.unjudged)


@dataclass(frozen=True)
class Checker:
    """`favourites` is, per pair, the side whose system the humans rate higher."""

    outcomes: Outcomes
    judge: JudgeOutcomes
    favourites: Ints | None

    def pooled(self, first_round: int, *, skewed: bool) -> tuple[list[Check], list[Check]]:
        """The checks on all the labels, and those of the last earlier look. Rounds before `first_round` had none."""
        earlier: list[Check] = []
        for number in self.outcomes.rounds[:-1]:
            if number >= first_round:
                earlier = self._checks(self.outcomes.through_round(number), self._look(number, earlier))
        look = self._look(max(self.outcomes.rounds, default=0), earlier)
        return self._checks(self.outcomes.tally, look, skewed=skewed, with_more_items=True), earlier

    def in_round(self, number: int, *, skewed: bool) -> list[Check]:
        checks = self._checks(self.outcomes.in_round(number), Look(), skewed=skewed)
        return [replace(check, round=number) for check in checks]

    def _look(self, latest: int, earlier: list[Check]) -> Look:
        designs = self.outcomes.study.designs
        votes = self.outcomes.votes_by_round
        so_far = [number for number in self.outcomes.rounds if number <= latest]
        labelled = {number: votes.loc[votes["round"] == number, "position"].nunique() for number in so_far}
        planned = sum(items / (designs.get(number, Design()).started or 1) for number, items in labelled.items())
        passed_before = None
        if earlier and earlier[0].agreement.cases >= FEWEST_CASES:
            passed_before = all(check.decision.verdict == "calibrated" for check in earlier)
        return Look(
            finished=designs.get(latest, Design()).done >= FINISHED,
            labelled=sum(labelled.values()) / planned if planned else 1.0,
            passed_before=passed_before,
        )

    def _checks(self, tally: Tally, look: Look, *, skewed: bool = False, with_more_items: bool = False) -> list[Check]:
        """On the scale and, where there is a pass mark, on pass or fail."""
        judge = self.judge
        rubric = self.outcomes.study.rubric
        criterion = self.outcomes.criterion
        whole_scale = self.outcomes.sample(judge, tally=tally)
        samples = [whole_scale]
        if criterion.pass_at is not None and criterion.pass_from is not None:
            samples.append(whole_scale.cut(criterion.pass_from))

        weight = tally.weight(judge.scope)
        share = weight / max(weight.sum(), 1)
        unjudged = float(share[judge.level == NOT_JUDGED].sum())
        missing = unjudged + float(share[judge.level == FAILED].sum())
        not_judged = int((judge.scope & tally.labelled & ~judge.judged).sum())
        thin = tally.thin_stratum(judge.scope)
        bar = self._bar(whole_scale, tally)

        checks = []
        for sample in samples:
            result = agreement(sample)
            decision = decide(
                result,
                threshold=rubric.threshold,
                bar=bar,
                statistic=rubric.statistic,
                missing=missing,
                z=look.z,
                thin=thin is not None,
                skewed=skewed,
            )
            more = None
            if with_more_items and decision.cause in ("wide", "easy", "unsettled", "looked early"):
                more = more_items(
                    sample, threshold=rubric.threshold, bar=bar, statistic=rubric.statistic, z=look.next_z
                )
            checks.append(
                Check(
                    agreement=result,
                    decision=decision,
                    bar=bar,
                    not_judged=not_judged,
                    missing=missing,
                    unjudged=unjudged,
                    look=look,
                    thin=thin,
                    skewed=skewed,
                    cut=sample is not whole_scale,
                    more_items=more,
                )
            )
        return checks

    def _bar(self, sample: Sample, tally: Tally) -> float:
        """The threshold or, on pairs, the best score of a rater that reads nothing."""
        rubric = self.outcomes.study.rubric
        if not self.outcomes.criterion.pairwise:
            return rubric.threshold
        judge = self.judge
        chosen = judge.judged & tally.labelled
        blind = [] if self.favourites is None else [self.favourites[chosen]]
        if ((judge.a_first == NOT_JUDGED) | (judge.b_first == NOT_JUDGED))[chosen].any():
            blind += [np.full(len(sample.judge), side) for side in (0, 2)]
        scores = (point_estimate(sample.judged_by(picks), rubric.statistic) or 0 for picks in blind)
        return max([rubric.threshold, *scores])

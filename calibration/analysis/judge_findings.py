"""Each judge's agreement with the humans on one criterion, and its verdict."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from calibration.analysis.held_out import Basis
from calibration.analysis.outcomes import Outcomes
from calibration.analysis.pass_rates import FailureRate, failure_rate
from calibration.analysis.scores import ScoreReading, score_reading
from calibration.analysis.verdict_checks import Check, Checker
from calibration.rubric import Criterion
from calibration.stats.agreement import FAILED, Agreement, against_majority, point_estimate
from calibration.stats.arrays import Estimate, Ints
from calibration.stats.verdict import FEWEST_CASES, WORST_FIRST, Verdict, is_too_many
from calibration.study import JUDGE


@dataclass(frozen=True)
class JudgeFinding:
    """`before` is the verdict, if it was settled, as it stood when the last earlier round ended."""

    judge: str
    criterion: Criterion
    basis: Basis
    overall: Check
    cut: Check | None
    rounds: list[Check]
    deciding: Check
    before: Verdict | None
    scores: ScoreReading
    failure_rate: FailureRate | None
    order_consistency: float | None
    self_consistency: float | None
    majority_kappa: float | None
    split_items: int
    ruling_kappa: float | None
    ruled_items: int

    @property
    def agreement(self) -> Agreement:
        return self.overall.agreement

    @property
    def verdict(self) -> Verdict:
        found = self.deciding.decision.verdict
        has_barely_begun = self.overall.is_unfinished and self.agreement.cases < FEWEST_CASES
        if has_barely_begun:
            return "unproven"
        # Tuning cases flatter a judge, so they cannot pass it. But one that clearly fails even there is below.
        if self.deciding.decision.cause == "settled":
            return found
        withheld = self.basis == "tuning cases" or (self.basis == "used held-out cases" and found == "calibrated")
        return "unproven" if withheld else found

    @property
    def is_settled(self) -> bool:
        return self.verdict != "unproven" and _is_settled(self.deciding)

    @property
    def often_gives_no_answer(self) -> bool:
        return is_too_many(self.overall.missing - self.overall.unjudged)

    @property
    def fail_recall(self) -> Estimate | None:
        """The share of the reviewers' fails that the judge failed, where there is a pass mark."""
        return self._pass_or_fail.fail_recall if self._pass_or_fail else None

    @property
    def pass_recall(self) -> Estimate | None:
        return self._pass_or_fail.pass_recall if self._pass_or_fail else None

    @property
    def wrongly_failed(self) -> Estimate | None:
        """The share of the reviewers' passes that the judge failed."""
        return self.pass_recall.complement if self.pass_recall else None

    @property
    def _pass_or_fail(self) -> Agreement | None:
        """None too where the items cannot stand for the responses, or too many are guesses for no answer."""
        if self.criterion.pass_from is None or not self.overall.is_fair or self.often_gives_no_answer:
            return None
        return (self.cut or self.overall).agreement


def judge_finding(
    outcomes: Outcomes, name: str, favourites: Ints | None, skewed_rounds: Collection[int]
) -> JudgeFinding:
    judge = outcomes.judges[name]
    checker = Checker(outcomes, judge, favourites)
    skewed = any((outcomes.tally.unexplained[number] & judge.scope).any() for number in skewed_rounds)
    pooled, earlier = checker.pooled(outcomes.study.rater(name, JUDGE).settings.first_round, skewed=skewed)
    by_round = []
    if len(outcomes.rounds) > 1:
        # What a skewed round left is skewed too.
        first_skewed = min(skewed_rounds, default=math.inf)
        by_round = [checker.in_round(number, skewed=number >= first_skewed) for number in outcomes.rounds]
    overruling = [check for checks in by_round[-1:] for check in checks if _shows_drift(check)]

    sample = outcomes.sample(judge)
    majority_kappa, split_items = against_majority(sample)
    rulings = outcomes.rulings[judge.judged & outcomes.labelled]
    against_rulings = replace(sample, humans=np.eye(outcomes.levels.count)[rulings.clip(0)]).only(rulings >= 0)
    return JudgeFinding(
        judge=name,
        criterion=outcomes.criterion,
        basis=judge.basis,
        overall=pooled[0],
        cut=pooled[1] if len(pooled) > 1 else None,
        rounds=[checks[0] for checks in by_round],
        deciding=_worst(pooled + overruling),
        before=_worst(earlier).decision.verdict if earlier and _is_settled(_worst(earlier)) else None,
        scores=score_reading(outcomes, name),
        failure_rate=failure_rate(outcomes, name) if pooled[0].is_fair else None,
        order_consistency=_share_equal(judge.a_first[judge.scope], judge.b_first[judge.scope]),
        self_consistency=_self_consistency(outcomes, name),
        majority_kappa=majority_kappa,
        split_items=split_items,
        ruling_kappa=point_estimate(against_rulings),
        ruled_items=len(against_rulings.judge),
    )


def _worst(checks: list[Check]) -> Check:
    return min(checks, key=lambda check: WORST_FIRST.index(check.decision.verdict))


def _is_settled(check: Check) -> bool:
    return check.decision.cause in ("clear", "settled") and check.agreement.cases >= FEWEST_CASES


def _shows_drift(latest: Check) -> bool:
    """The latest round overrules the pooled figure once it is large enough to mean something."""
    cause = latest.decision.cause
    if cause == "settled":
        return True
    if latest.not_judged >= FEWEST_CASES and cause in ("no items", "few cases", "undefined", "thin"):
        return latest.is_unfinished
    return latest.agreement.cases >= FEWEST_CASES and cause in ("unsettled", "missing")


def _share_equal(first: Ints, second: Ints) -> float | None:
    valid = (first > FAILED) & (second > FAILED)
    return float((first == second)[valid].mean()) if valid.any() else None


def _self_consistency(outcomes: Outcomes, name: str) -> float | None:
    labels = outcomes.labels
    repeats = labels[(labels["attempt"] == 2) & (labels["rater"] == name)]
    repeats = repeats[repeats["version"] == outcomes.study.versions[outcomes.criterion.name]]
    return _share_equal(outcomes.judges[name].level, outcomes.joined(repeats).level) if len(repeats) else None

"""Each judge's agreement with the humans on one criterion, and its verdict."""

from dataclasses import dataclass, replace

import numpy as np

from calibration.analysis.held_out import Basis
from calibration.analysis.outcomes import NOT_JUDGED, JudgeOutcomes, Outcomes
from calibration.rubric import Criterion, Rubric
from calibration.stats.agreement import FAILED, Agreement, Sample, against_majority, agreement, point_estimate
from calibration.stats.arrays import Floats, Ints
from calibration.stats.verdict import FEWEST_CASES, WORST_FIRST, Decision, Verdict, decide, more_items


@dataclass(frozen=True)
class Check:
    """One application of the verdict rule: to the scale or its pass/fail `cut`, in all rounds or in one."""

    agreement: Agreement
    decision: Decision
    bar: float
    not_judged: int
    cut: bool = False
    round: int | None = None
    more_items: tuple[int, int] | None = None


@dataclass(frozen=True)
class JudgeFinding:
    judge: str
    criterion: Criterion
    basis: Basis
    overall: Check
    cut: Check | None
    rounds: list[Check]
    deciding: Check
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
        # Tuning cases flatter a judge, so they cannot pass it. But one that clearly fails even there is below.
        if self.deciding.decision.cause == "settled":
            return found
        withheld = self.basis == "tuning cases" or (self.basis == "used held-out cases" and found == "calibrated")
        return "unproven" if withheld else found


def judge_finding(outcomes: Outcomes, name: str, favourites: Ints | None) -> JudgeFinding:
    judge = outcomes.judges[name]
    overall, *cut = checks = _checks(outcomes, judge, outcomes.counts, favourites, None)
    numbers = sorted(outcomes.votes_by_round["round"].unique())
    rounds = []
    for number in numbers if len(numbers) > 1 else []:
        counts = outcomes.count(outcomes.votes_by_round[outcomes.votes_by_round["round"] == number])
        in_round = _checks(outcomes, judge, counts, favourites, int(number))
        rounds.append(in_round[0])
        if number == numbers[-1]:
            checks = checks + [check for check in in_round if _shows_drift(check)]

    majority_kappa, split_items = against_majority(outcomes.sample(judge))
    ruled = np.eye(outcomes.levels.count)[outcomes.rulings.clip(0)] * (outcomes.rulings >= 0)[:, None]
    against_rulings = outcomes.sample(judge, counts=ruled)
    return JudgeFinding(
        judge=name,
        criterion=outcomes.criterion,
        basis=judge.basis,
        overall=overall,
        cut=cut[0] if cut else None,
        rounds=rounds,
        deciding=min(checks, key=lambda check: WORST_FIRST.index(check.decision.verdict)),
        order_consistency=_share_equal(judge.a_first[judge.scope], judge.b_first[judge.scope]),
        self_consistency=_self_consistency(outcomes, name),
        majority_kappa=majority_kappa,
        split_items=split_items,
        ruling_kappa=point_estimate(against_rulings),
        ruled_items=len(against_rulings.judge),
    )


def _shows_drift(latest: Check) -> bool:
    """The latest round overrules the pooled figure once it is large enough to mean something."""
    enough = latest.agreement.cases >= FEWEST_CASES
    unjudged = latest.not_judged >= FEWEST_CASES and latest.decision.cause in ("no items", "few cases", "undefined")
    return (
        latest.decision.cause == "settled" or unjudged or (enough and latest.decision.cause in ("unsettled", "missing"))
    )


def _checks(
    outcomes: Outcomes, judge: JudgeOutcomes, counts: Floats, favourites: Ints | None, number: int | None
) -> list[Check]:
    rubric, criterion = outcomes.study.rubric, outcomes.criterion
    sample, in_scope = outcomes.sample(judge, counts=counts), judge.scope & counts.any(axis=1)
    not_judged, bar = int((in_scope & ~judge.judged).sum()), rubric.threshold
    if criterion.pairwise:
        chosen = in_scope & judge.judged
        blind = [] if favourites is None else [favourites[chosen]]
        if ((judge.a_first == NOT_JUDGED) | (judge.b_first == NOT_JUDGED))[chosen].any():
            blind += [np.full(len(sample.judge), side) for side in (0, 2)]
        bar = max([bar, *(point_estimate(sample.judged_by(picks), rubric.statistic) or 0 for picks in blind)])
    checks = [_check(sample, rubric, bar, not_judged, number)]
    if criterion.pass_at is not None and criterion.pass_from is not None:
        checks.append(replace(_check(sample.cut(criterion.pass_from), rubric, bar, not_judged, number), cut=True))
    return checks


def _check(sample: Sample, rubric: Rubric, bar: float, not_judged: int, number: int | None) -> Check:
    result, statistic = agreement(sample), rubric.statistic
    decision = decide(result, threshold=rubric.threshold, bar=bar, not_judged=not_judged, statistic=statistic)
    open_question = number is None and decision.cause in ("wide", "easy", "unsettled")
    more = more_items(sample, threshold=rubric.threshold, bar=bar, statistic=statistic) if open_question else None
    return Check(result, decision, bar, not_judged, round=number, more_items=more)


def _share_equal(first: Ints, second: Ints) -> float | None:
    valid = (first > FAILED) & (second > FAILED)
    return float((first == second)[valid].mean()) if valid.any() else None


def _self_consistency(outcomes: Outcomes, name: str) -> float | None:
    labels = outcomes.labels
    repeats = labels[(labels["attempt"] == 2) & (labels["rater"] == name)]
    repeats = repeats[repeats["version"] == outcomes.study.versions[outcomes.criterion.name]]
    return _share_equal(outcomes.judges[name].level, outcomes.joined(repeats)[0]) if len(repeats) else None

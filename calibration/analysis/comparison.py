"""Two judges, or two versions of one, on the same items."""

from dataclasses import dataclass

import numpy as np

from calibration.analysis.outcomes import NOT_JUDGED, Outcomes
from calibration.stats.agreement import point_estimate
from calibration.stats.arrays import Estimate
from calibration.stats.comparison import kappa_difference
from calibration.study import JUDGE, are_tuning


@dataclass(frozen=True)
class Comparison:
    """`fixed` items are those where the second agrees with more reviewers than the first. `costs` are per call."""

    criterion: str
    first: str
    second: str
    basis: str
    items: int
    cases: int
    kappas: tuple[float | None, float | None]
    difference: Estimate | None
    fixed: int
    broken: int
    costs: tuple[float | None, float | None]
    # Of tuning cases only, so that looking at them spoils no proof.
    fixed_items: list[str]
    broken_items: list[str]


def compare(outcomes: Outcomes, first: str, second: str) -> Comparison:
    study = outcomes.study
    a = outcomes.judges[first]
    b = outcomes.judges[second]
    tuning = are_tuning(study)
    bases = {a.basis, b.basis}
    shared = a.usable & b.usable & (a.level != NOT_JUDGED) & (b.level != NOT_JUDGED) & outcomes.labelled
    among = shared & (tuning if "tuning cases" in bases else a.scope & b.scope)
    samples = outcomes.sample(a, among), outcomes.sample(b, among)
    rows = np.arange(len(shared))
    gain = outcomes.shares[rows, b.level.clip(0)] * (b.level >= 0)
    gain -= outcomes.shares[rows, a.level.clip(0)] * (a.level >= 0)
    return Comparison(
        criterion=outcomes.criterion.name,
        first=first,
        second=second,
        basis="tuning cases"
        if "tuning cases" in bases
        else "all cases"
        if bases == {"all cases"}
        else "held-out cases",
        items=int(among.sum()),
        cases=len(np.unique(outcomes.case[among])),
        kappas=(point_estimate(samples[0]), point_estimate(samples[1])),
        difference=kappa_difference(*samples),
        fixed=int((among & (gain > 0)).sum()),
        broken=int((among & (gain < 0)).sum()),
        costs=(study.rater(first, JUDGE).cost, study.rater(second, JUDGE).cost),
        fixed_items=list(study.items.index[shared & tuning & (gain > 0)]),
        broken_items=list(study.items.index[shared & tuning & (gain < 0)]),
    )

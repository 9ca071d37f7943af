"""Each system's mean level, as the reviewers give it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from calibration.analysis.outcomes import Outcomes
from calibration.stats.arrays import Estimate, Floats, Interval, Ints, renumber
from calibration.stats.pass_rates import weighted_rate


@dataclass(frozen=True)
class MeanScore:
    """There is a `mean` on an ordinal scale, and a `pass_rate` where there is a pass mark."""

    system: str
    items: int
    mean: Estimate | None
    pass_rate: Estimate | None


def mean_scores(outcomes: Outcomes) -> list[MeanScore]:
    criterion = outcomes.criterion
    if criterion.scale not in ("ordinal", "pass_fail"):
        return []
    weight = np.ones(len(outcomes.case)) if outcomes.weight is None else outcomes.weight
    names, system, _ = outcomes.systems
    found = []
    for code, name in enumerate(names):
        own = outcomes.labelled & (system == code) & (weight > 0)
        if not own.any():
            continue
        shares = outcomes.shares[own]
        mean = None
        pass_rate = None
        if criterion.scale == "ordinal":
            mean = _mean(shares, np.array(criterion.order, float), weight[own], outcomes.case[own])
        if criterion.pass_from is not None:
            passed = shares[:, criterion.pass_from :].sum(axis=1)
            pass_rate = weighted_rate(passed, outcomes.case[own], weight[own])
        found.append(MeanScore(name, int(own.sum()), mean, pass_rate))
    return found


def _mean(shares: Floats, levels: Floats, weight: Floats, case: Ints) -> Estimate:
    """With a t interval over cases. Where they show no spread, it is the whole scale."""
    scores = shares @ levels
    mean = float(np.average(scores, weights=weight))
    number, cases = renumber(case)
    spread = np.sqrt((np.bincount(number, weight * (scores - mean)) ** 2).sum()) / weight.sum()
    if cases < 2 or spread < 1e-12:
        return Estimate(mean, Interval(float(levels[0]), float(levels[-1])))
    margin = special.stdtrit(cases - 1, 0.975) * spread * np.sqrt(cases / (cases - 1))
    return Estimate(mean, Interval(float(max(mean - margin, levels[0])), float(min(mean + margin, levels[-1]))))

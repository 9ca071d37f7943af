"""Each item's value by the reviewers, and its stratum by whichever judge narrows their answer most."""

import numpy as np

from calibration.analysis.findings import Findings
from calibration.analysis.outcomes import NOT_JUDGED, Outcomes
from calibration.analysis.tally import Tally
from calibration.analysis.versions import latest_versions
from calibration.domain.rubric import Criterion
from calibration.domain.study import JUDGE, are_tuning
from calibration.stats.agreement import point_estimate
from calibration.stats.arrays import Floats, Ints, Mask
from calibration.stats.stratified import Rated

NEARLY_ALL = 0.95
_NO_LABEL = 0


def usable(findings: Findings) -> Mask:
    items = findings.study.items
    return np.asarray(items["left_out"].isna() & ~items["known_answer"])


def coverage(outcomes: Outcomes, judge: str, among: Mask) -> float:
    return float((outcomes.judges[judge].level[among] != NOT_JUDGED).mean())


def judges_by_kappa(findings: Findings, outcomes: Outcomes) -> list[str]:
    """Each one's latest version, the best first."""
    names = [rater.name for rater in latest_versions(findings.versions) if rater.name in outcomes.judges]
    return sorted(names, key=lambda name: -(point_estimate(outcomes.sample(outcomes.judges[name])) or 0))


def values_of_levels(criterion: Criterion) -> Floats:
    """A pair's are for its side b: -1 lost, 0 tied and 1 won."""
    if criterion.pairwise:
        return np.array([-1.0, 0.0, 1.0])
    if criterion.pass_from is None:
        return np.array(criterion.numbers, np.float64)
    return (np.arange(len(criterion.order)) >= criterion.pass_from).astype(np.float64)


def rated(outcomes: Outcomes, judge: str | None, tally: Tally, mirrored: Mask | None = None) -> Rated:
    """For every item. A pair that is `mirrored` is seen from its side a."""
    value = np.where(tally.labelled, tally.shares @ values_of_levels(outcomes.criterion), np.nan)
    if mirrored is not None:
        value = np.where(mirrored, -value, value)
    stratum = _strata(outcomes, judge, mirrored) if judge else np.full(len(value), _NO_LABEL)
    return Rated(stratum, value, tally.answered_weight(np.ones(len(value), bool)), outcomes.case)


def _strata(outcomes: Outcomes, name: str, mirrored: Mask | None) -> Ints:
    judge = outcomes.judges[name]
    has_a_label = judge.usable & (judge.level >= 0)
    if outcomes.study.rater(name, JUDGE).tuned:
        # It errs less on the labelled cases that it learned from than on the others that they would stand for.
        has_a_label &= ~are_tuning(outcomes.study)
    level = judge.level if mirrored is None else np.where(mirrored, 2 - judge.level, judge.level)
    if outcomes.criterion.pass_from is not None:
        level = (level >= outcomes.criterion.pass_from).astype(np.int64)
    return np.where(has_a_label, 1 + level, _NO_LABEL)


def skewed_items(findings: Findings, outcomes: Outcomes) -> Mask:
    """Those that were labelled in a round which cannot have been a random sample."""
    skewed = np.zeros(len(outcomes.case), bool)
    for number in findings.skews[outcomes.criterion.name]:
        skewed |= outcomes.tally.unexplained[number]
    return skewed

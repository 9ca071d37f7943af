"""A judge's scores, split by the reviewers' label, with the cuts."""

import math

from calibration.analysis.diagnosis.scores import score_spread
from calibration.analysis.findings import Findings
from calibration.analysis.verdict.judge_findings import JudgeFinding
from calibration.report.document import Block, Histogram
from calibration.report.wording.score_words import score

_MOST_LEVELS = 12


def histogram(findings: Findings, found: JudgeFinding) -> list[Block]:
    """Nothing for a judge that gives levels."""
    criterion = found.criterion
    spread = score_spread(findings.outcomes[criterion.name], found.judge)
    cuts = found.scores.cuts
    if spread is None or cuts is None or len(criterion.order) > _MOST_LEVELS:
        return []
    best_first = reversed(list(zip(criterion.order, spread.weight.tolist(), strict=True)))
    return [
        Histogram(
            title=f"{found.judge}'s scores on {criterion.name}, by the reviewers' label",
            edges=spread.edges.tolist(),
            rows=dict(best_first),
            cuts={cut: score(cut) for cut in cuts.at if math.isfinite(cut)},
        )
    ]

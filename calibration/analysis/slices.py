"""A judge's agreement within each category and each system."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from calibration.analysis.outcomes import Outcomes
from calibration.stats.agreement import Agreement, agreement
from calibration.stats.verdict import FEWEST_CASES

_MOST_SLICES, _DRAWS, _SMALLEST_GAP = 100, 1000, 0.1


@dataclass(frozen=True)
class Slice:
    by: str
    name: str
    agreement: Agreement
    state: Literal["weak", "too few cases", ""]


def slices(outcomes: Outcomes, name: str, overall: Agreement) -> list[Slice]:
    """The largest of each kind, weakest first."""
    judge, study = outcomes.judges[name], outcomes.study
    sample, graded = outcomes.sample(judge), judge.judged & outcomes.labelled
    category, categories = pd.factorize(study.cases["category"].reindex(study.items["case"][graded]), sort=True)
    systems, a, b = outcomes.systems
    found = []
    for by, names, codes in (("category", list(categories), [category]), ("system", systems, [a[graded], b[graded]])):
        sizes = np.bincount(np.concatenate(codes) + 1, minlength=len(names) + 1)[1:]
        for code in np.argsort(-sizes, kind="stable")[:_MOST_SLICES]:
            inside = np.any([side == code for side in codes], axis=0)
            if inside.any() and not inside.all():
                result = agreement(sample.only(inside), draws=_DRAWS)
                found.append(Slice(by, names[code], result, _state(result, overall, study.rubric.threshold)))
    return sorted(found, key=lambda one: (one.by, one.state != "weak", one.state != "", one.agreement.kappa or 0))


def _state(part: Agreement, overall: Agreement, threshold: float) -> Literal["weak", "too few cases", ""]:
    if part.cases < FEWEST_CASES:
        return "too few cases"
    if part.kappa is None or part.kappa_interval is None or overall.kappa is None:
        return ""
    lower = part.kappa_interval[1] < min(overall.kappa, threshold) and part.kappa < overall.kappa - _SMALLEST_GAP
    # Kappa also falls where nearly every item has one label, though the judge is no worse there.
    return "weak" if lower and (part.match or 0) < (overall.match or 0) else ""

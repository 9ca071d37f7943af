"""Each system's pass rate, as a judge gives it and as the human labels correct it."""

from dataclasses import dataclass

import numpy as np

from calibration.analysis.outcomes import NOT_JUDGED, Outcomes
from calibration.stats.agreement import FAILED
from calibration.stats.arrays import Estimate
from calibration.stats.pass_rates import NO_ANSWER, corrected_rate, judged_rate


@dataclass(frozen=True)
class PassRate:
    """No `system`: the responses whose system is unnamed."""

    criterion: str
    judge: str
    system: str | None
    items: int
    labelled: int
    judged: Estimate | None
    corrected: Estimate | None


def pass_rates(outcomes: Outcomes, name: str) -> list[PassRate]:
    if (pass_from := outcomes.criterion.pass_from) is None:
        return []
    judge, (systems, system, _) = outcomes.judges[name], outcomes.systems
    said = np.where(judge.level == FAILED, NO_ANSWER, judge.level >= pass_from)
    # A tuned judge errs less on the cases it was tuned on, so once it is proved only held-out labels correct it.
    humans = np.where(judge.scope & outcomes.labelled, outcomes.shares[:, pass_from:].sum(axis=1), np.nan)
    judged, rates = judge.usable & (judge.level != NOT_JUDGED), []
    for code in np.unique(system[judged]):
        own = judged & (system == code)
        rates.append(
            PassRate(
                criterion=outcomes.criterion.name,
                judge=name,
                system=systems[code] if code >= 0 else None,
                items=int(own.sum()),
                labelled=int((~np.isnan(humans[own])).sum()),
                judged=judged_rate(said[own], outcomes.case[own]),
                corrected=corrected_rate(said[own], humans[own], outcomes.case[own]),
            )
        )
    return rates

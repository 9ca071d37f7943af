"""The failure rate over time: the judge's, and as the same period's reviews correct it."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from calibration.analysis.findings import Findings
from calibration.analysis.outcomes import Outcomes
from calibration.analysis.release import narrowing
from calibration.domain.study import are_pairs, dates_by_item
from calibration.stats.arrays import Estimate, Interval, Ints, Mask
from calibration.stats.stratified import combined

FEWEST_LABELLED = 20
_MOST_WEEKS = 30
_DRAWS = 2000


@dataclass(frozen=True)
class Period:
    """`start` is its first day. No `system`: all of them, though `corrected` leaves out any that nobody reviewed."""

    start: date
    system: str | None
    items: int
    labelled: int
    judged: float | None
    corrected: Estimate | None


@dataclass(frozen=True)
class Trend:
    """Oldest first. `by_system` is empty unless there are several."""

    criterion: str
    judge: str | None
    unit: str
    periods: list[Period]
    by_system: list[Period]

    @property
    def awaits_review(self) -> bool:
        """Whether the period before the latest was reviewed, and the latest could be."""
        if len(self.periods) < 2 or self.periods[-2].corrected is None:
            return False
        return not self.periods[-1].labelled and self.periods[-1].items >= FEWEST_LABELLED


def trends(findings: Findings) -> list[Trend]:
    """One for each criterion with a pass mark, where responses have dates."""
    return findings.kept("trends", lambda: _trends(findings))


def _trends(findings: Findings) -> list[Trend]:
    dates = dates_by_item(findings.study)
    dated = dates.notna().to_numpy() & narrowing.usable(findings) & ~are_pairs(findings.study.items).to_numpy()
    if not dated.any():
        return []
    days = pd.to_datetime(dates[dated], format="%Y-%m-%d")
    weeks = days.dt.to_period("W")
    # A date that names only its month is read as that month's first day.
    is_monthly = (weeks.max() - weeks.min()).n >= _MOST_WEEKS or (days.nunique() > 1 and (days.dt.day == 1).all())
    starts = (days.dt.to_period("M") if is_monthly else weeks).dt.start_time
    positions = np.flatnonzero(dated)
    periods = {pd.Timestamp(str(start)).date(): positions[own] for start, own in starts.groupby(starts).indices.items()}
    return [
        _Rates(findings, outcomes, dated).trend(dict(sorted(periods.items())), "month" if is_monthly else "week")
        for outcomes in findings.outcomes.values()
        if outcomes.criterion.pass_from is not None and (outcomes.judges or outcomes.labelled.any())
    ]


class _Rates:
    def __init__(self, findings: Findings, outcomes: Outcomes, dated: Mask) -> None:
        self._outcomes = outcomes
        # A judge that has yet to see the latest week still serves for the others.
        self._judge = max(
            narrowing.judges_by_kappa(findings, outcomes),
            key=lambda name: min(narrowing.coverage(outcomes, name, dated), narrowing.NEARLY_ALL),
            default=None,
        )
        self._rated = narrowing.rated(outcomes, self._judge, outcomes.tally)
        self._is_skewed = narrowing.skewed_items(findings, outcomes)

    def trend(self, periods: dict[date, Ints], unit: str) -> Trend:
        names, system, _ = self._outcomes.systems
        by_system = []
        for start, positions in periods.items() if len(names) > 1 else ():
            for code in np.unique(system[positions][system[positions] >= 0]):
                by_system.append(self._period(start, names[code], positions[system[positions] == code]))
        overall = [self._period(start, None, positions) for start, positions in periods.items()]
        return Trend(self._outcomes.criterion.name, self._judge, unit, overall, by_system)

    def _period(self, start: date, name: str | None, positions: Ints) -> Period:
        outcomes = self._outcomes
        labelled = positions[outcomes.labelled[positions]]
        corrected = None
        if len(labelled) >= FEWEST_LABELLED and not self._is_skewed[labelled].any():
            system = outcomes.systems.a
            reviewed = positions[np.isin(system[positions], system[labelled])]
            corrected = combined([self._rated.only(reviewed)], [1], Interval(0, 1), draws=_DRAWS).complement
        return Period(start, name, len(positions), len(labelled), self._judged(positions), corrected)

    def _judged(self, positions: Ints) -> float | None:
        if self._judge is None:
            return None
        level = self._outcomes.judges[self._judge].level[positions]
        answers = level[level >= 0]
        return float((answers < (self._outcomes.criterion.pass_from or 0)).mean()) if len(answers) else None

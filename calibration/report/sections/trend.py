"""The failure rate over time."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from calibration.analysis.findings import Findings
from calibration.analysis.release.trend import FEWEST_LABELLED, Period, Trend, trends
from calibration.report.document import Block, Heading, Rate, Text, Timeline, percent

_MOST_SYSTEMS = 5
_MOST_PERIODS = 60
# Among many more, one would differ by chance.
_LOOKS_BACK = 6


def _named(day: date, trend: Trend) -> str:
    return f"{day.day} {day:%b}" if trend.unit == "week" else f"{day:%b %Y}"


def _timeline(trend: Trend, title: str, periods: Sequence[Period]) -> Timeline:
    """A period with no items keeps its place. Of many systems, it shows the latest."""
    step = "7D" if trend.unit == "week" else "MS"
    starts = list(pd.date_range(trend.periods[0].start, trend.periods[-1].start, freq=step).date)[-_MOST_PERIODS:]
    rates = {(period.system, period.start): Rate(period.judged, period.corrected) for period in periods}
    latest_first = dict.fromkeys(period.system for period in reversed(periods))
    systems = sorted(list(latest_first)[:_MOST_SYSTEMS], key=str)
    series = {system or "all": [rates.get((system, start), Rate()) for start in starts] for system in systems}
    return Timeline(title, [_named(start, trend) for start in starts], series)


def _when(period: Period, trend: Trend) -> str:
    named = _named(period.start, trend)
    return f"in the week of {named}" if trend.unit == "week" else f"in {named}"


def in_a_sentence(trend: Trend) -> str:
    """It speaks of a change only where two intervals do not meet. A slow one shows against an earlier period."""
    reviewed = [(period, period.corrected) for period in trend.periods if period.corrected]
    if not reviewed:
        return f"No {trend.unit} has {FEWEST_LABELLED} reviewed responses from a fair sample, so no rate is corrected."
    latest, now = reviewed.pop()
    text = f"{percent(now.value)} failed ({percent(now.interval.low)} to {percent(now.interval.high)})"
    text += f" {_when(latest, trend)}"
    for period, then in reversed(reviewed[-_LOOKS_BACK:]):
        if now.interval.low > then.interval.high:
            return f"{text}, up from {percent(then.value)} {_when(period, trend)}."
        if now.interval.high < then.interval.low:
            return f"{text}, down from {percent(then.value)} {_when(period, trend)}."
    if not reviewed:
        return f"{text}."
    _, before = reviewed[-1]
    return f"{text}, which is no clear change from {percent(before.value)}."


def _over_time(findings: Findings) -> list[Trend]:
    return [trend for trend in trends(findings) if len(trend.periods) > 1]


def in_brief(findings: Findings) -> list[Block]:
    """Of the criterion that fails most now."""

    def latest_rate(trend: Trend) -> float:
        rates = [period.corrected.value for period in trend.periods if period.corrected]
        return rates[-1] if rates else -1

    worst = max(_over_time(findings), key=latest_rate, default=None)
    if worst is None:
        return []
    title = Heading(f"Failures on {worst.criterion}, by {worst.unit}", 3)
    return [title, Text(in_a_sentence(worst)), _timeline(worst, "", worst.periods)]


def in_full(findings: Findings) -> list[Block]:
    blocks: list[Block] = []
    for trend in _over_time(findings):
        judged = f", as {trend.judge} judges them and as the reviewers correct that" if trend.judge else ""
        blocks += [Heading(f"Failures on {trend.criterion}, by {trend.unit}", 3), Text(in_a_sentence(trend))]
        blocks.append(_timeline(trend, f"The share of responses that fail{judged}", trend.by_system or trend.periods))
    why = (
        f"There is a gap where fewer than {FEWEST_LABELLED} responses were reviewed, or they were no fair sample: "
        "a judge's errors in one period say little about the next."
    )
    return [*blocks, Text(why, quiet=True)] if blocks else []

"""The agreement report, from its first screen to its provenance."""

from datetime import date

from calibration.analysis.findings import Findings
from calibration.report.document import Block, Card, Heading, Heatmap, Intervals, Text
from calibration.report.next_step import next_step
from calibration.report.sections import (
    agreement,
    diagnosis,
    failure_modes,
    leaderboard,
    pass_rates,
    provenance,
    reviewers,
    summary,
)
from calibration.report.wording import words


def titled(title: str, blocks: list[Block]) -> list[Block]:
    return [Heading(title), *blocks] if blocks else []


def simulated_notice(findings: Findings) -> list[Block]:
    return [Card(words.SIMULATED, "")] if findings.study.simulated else []


def opening(findings: Findings) -> list[Block]:
    made = Text(f"Made on {date.today()}.", quiet=True)
    return [Heading(f"Judge agreement: {findings.study.name}", 1), made, *simulated_notice(findings)]


def _first_screen(findings: Findings) -> list[Block]:
    """Where the verdicts' cards would not fit, a table takes their place and they follow it."""
    headline = [*summary.headline(findings), *summary.needing_labels(findings)]
    cards = agreement.verdicts(findings)
    steps = summary.next_steps(findings)
    if len(findings.latest_judges()) <= summary.MOST_IN_WORDS:
        return [*headline, *cards, *steps]
    return [*headline, *summary.at_a_glance(findings), *steps, *titled("Verdicts", cards)]


def full_report(findings: Findings) -> list[Block]:
    charts = [*agreement.charts(findings), *agreement.figures(findings), *agreement.by_round(findings)]
    twos = [block for criterion in findings.outcomes for block in reviewers.each_two(findings, criterion, 10)]
    latest = findings.latest_judges()
    return [
        *opening(findings),
        *_first_screen(findings),
        *titled("Judges against the reviewers", [*charts, *agreement.confusions(findings)]),
        *titled("Scores", [block for found in latest for block in diagnosis.histogram(findings, found)]),
        *titled("Reviewers against each other", [*reviewers.summary(findings), *twos]),
        *titled(
            "Bias",
            [*diagnosis.biases(findings, latest), *diagnosis.steadiness(latest), *diagnosis.probes(findings, latest)],
        ),
        *titled("Leaderboard", leaderboard.leaderboards(findings)),
        *titled("Pass rates", pass_rates.pass_rates(findings)),
        *titled("Systems, by the reviewers", pass_rates.by_the_reviewers(findings)),
        *titled("Failure modes", failure_modes.failure_modes(findings)),
        *titled("Example disagreements", diagnosis.examples(findings)),
        *provenance.method(findings),
        *provenance.provenance(findings),
    ]


def summary_report(findings: Findings) -> list[Block]:
    """What fits a terminal: the answers and the main tables."""
    ratings: list[Block] = [b for b in leaderboard.leaderboards(findings) if not isinstance(b, Intervals | Heatmap)]
    return [
        *opening(findings),
        *agreement.verdicts(findings),
        *summary.needing_labels(findings),
        Text(f"Next: {next_step(findings).text}"),
        *titled("Judges against the reviewers", [*agreement.figures(findings), *agreement.by_round(findings)]),
        *titled("Reviewers against each other", reviewers.summary(findings)),
        *titled("Steadiness", [*diagnosis.steadiness(findings.judges), *diagnosis.probes(findings, findings.judges)]),
        *titled("Leaderboard", ratings),
        *titled("Pass rates", pass_rates.pass_rates(findings)),
        *provenance.provenance(findings),
    ]

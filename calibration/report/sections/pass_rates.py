"""Each system's pass rate."""

from calibration.analysis.findings import Findings
from calibration.analysis.systems.rates_and_means import mean_scores
from calibration.report.document import NOTHING, Block, Cell, Table, Text, decimal, span, tenths, whole
from calibration.stats.arrays import Estimate

_NOTE = "The corrected rate is what the reviewers would have given, estimated from the items that they labelled."


def _cells(rate: Estimate | None) -> list[Cell]:
    if rate is None:
        return [tenths(None), NOTHING]
    return [tenths(rate.value), " to ".join(str(tenths(end)) for end in rate.interval)]


def doubt(findings: Findings) -> str | None:
    """Why the correction may not hold: it needs to know each item's chance of being labelled."""
    if not all(found.is_fair for found in findings.latest_judges()):
        return "It is left out where the labelled items cannot yet stand for the rest; the verdict says why."
    if any(found.basis == "tuning cases" for found in findings.latest_judges()):
        return "For a tuned judge that is not yet proved it rests on tuning cases, where the judge errs less."
    if all(rate.labelled == rate.items for rate in findings.pass_rates):
        return None
    if findings.unexplained_rounds:
        return "It holds only if the imported labels are on items picked at random."
    rounds = findings.study.rounds
    added_later = (findings.study.items["after_round"] > 0) & ~findings.study.items["made_by_round"]
    if added_later.any() or any(opened.sampling["among"] in ("unseen", "newest", "week") for opened in rounds):
        return "Not every item had the same chance of being sampled, so it holds only if the judge errs alike on all."
    return None


def pass_rates(findings: Findings) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            rate.criterion,
            rate.judge,
            rate.system or "(unnamed)",
            whole(rate.items),
            *_cells(rate.judged),
            whole(rate.labelled),
            *_cells(rate.corrected),
        ]
        for rate in findings.pass_rates
    ]
    columns = ["Criterion", "Judge", "System", "Items", "As judged", "95% interval", "Labelled", "Corrected"]
    note = Text(f"{_NOTE} {doubt(findings) or ''}".strip(), quiet=True)
    return [note, Table([*columns, "95% interval"], rows)] if rows else []


def by_the_reviewers(findings: Findings) -> list[Block]:
    """Not where the labelled items cannot stand for the rest."""
    rows: list[list[Cell]] = []
    for name, outcomes in findings.outcomes.items():
        for score in [] if findings.skews[name] else mean_scores(outcomes):
            mean: list[Cell] = [decimal(score.mean.value), span(score.mean.interval)] if score.mean else [NOTHING] * 2
            rows.append([name, score.system, whole(score.items), *mean, *_cells(score.pass_rate)])
    columns = ["Criterion", "System", "Items", "Mean score", "95% interval", "Pass rate", "95% interval"]
    filled = [place for place in range(len(columns)) if any(str(row[place]) != NOTHING for row in rows)]
    return (
        [Table([columns[place] for place in filled], [[row[place] for place in filled] for row in rows])]
        if rows
        else []
    )

"""Two judges side by side."""

from calibration.analysis.diagnosis.comparison import Comparison
from calibration.providers.call_cost import dollars
from calibration.report.document import Bar, Block, Card, Cell, Intervals, Table, decimal, span
from calibration.stats.thresholds import FEWEST_CASES
from calibration.support.errors import counted


def comparison(result: Comparison) -> list[Block]:
    first = result.first
    second = result.second
    difference = result.difference
    if difference is None:
        return [Card("They cannot be compared.", "They share no labelled items on which kappa is defined.")]
    title = f"{second} and {first} are too close to call on {result.criterion}."
    tone = "unproven"
    if difference.clear_of_zero and result.cases >= FEWEST_CASES:
        better = difference.value > 0
        title = f"{second} is {'better' if better else 'worse'} than {first} on {result.criterion}."
        tone = "calibrated" if better else "below"
    figure = f"{difference.value:+z.2f} ({span(difference.interval)})"
    where = "" if result.basis == "all cases" else f" of {result.basis}"
    body = (
        f"Kappa differs by {figure} on {counted(result.items, 'item')}{where}. "
        f"It fixes {counted(result.fixed, 'item')} and breaks {result.broken:,}."
    )
    if result.basis == "tuning cases":
        body += " Tuning cases flatter a version that was tuned on them; proving it compares them on held-out cases."
    rows: list[list[Cell]] = [
        [name, decimal(kappa), dollars(cost and 1000 * cost)]
        for name, kappa, cost in zip((first, second), result.kappas, result.costs, strict=True)
    ]
    bar = Bar("Difference in kappa", difference.value, difference.interval, figure, tone)
    table = Table(["Judge", "Kappa on these items", "Cost of 1,000 calls"], rows)
    return [Card(title, body, tone), Intervals([bar], [(0, "no difference")]), table]

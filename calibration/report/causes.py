"""Why a judge disagrees, in words, with what matters most first."""

from calibration.analysis.bias import Bias, Probe
from calibration.analysis.findings import Findings
from calibration.analysis.judges import JudgeFinding
from calibration.errors import quote
from calibration.report.document import Card, decimal, percent, span
from calibration.rubric import Criterion
from calibration.stats.verdict import MOST_MISSING

_TITLES = {
    "position": "Position bias.",
    "length": "Length bias.",
    "formatting": "Formatting bias.",
    "own family": "Bias over its own model family.",
}
_PAIR_SIDES = {"length": "the longer answer", "formatting": "the more formatted answer", "own family": "its own family"}
_SINGLES = {
    "length": "On the longer half of the responses it",
    "formatting": "On formatted responses it",
    "own family": "On its own family's responses it",
}
PROBE_NAMES = {"padding": "Padding", "markdown": "Markdown", "confidence": "Confident, flattering words"}
_STEADY, _NEARLY_ALWAYS = 0.8, 0.95


def amount(value: float, criterion: Criterion) -> str:
    return f"{value:z.2f}" if criterion.scale == "ordinal" else f"{100 * value:z.0f}"


def bias_sentence(bias: Bias, found: JudgeFinding) -> str:
    criterion, value = found.criterion, bias.estimate.value
    size, more = amount(abs(value), criterion), "more" if value > 0 else "less"
    if bias.kind == "position":
        side = "first" if value > 0 else "second"
        if found.order_consistency is None:
            return f"It picks the answer shown {side} {size} points more often than the reviewers pick that answer."
        return (
            f"It picks the answer shown {side} {percent(0.5 + abs(value))} of the time, and keeps its answer on "
            f"{percent(found.order_consistency)} of swapped pairs."
        )
    if criterion.pairwise:
        return f"It picks {_PAIR_SIDES[bias.kind]} {size} points {more} often than the reviewers."
    does = f"passes {size} points {more} often"
    if criterion.scale == "ordinal":
        does = f"scores {size} of a level {'higher' if value > 0 else 'lower'}"
    if bias.kind == "leniency":
        return f"It {does} than the reviewers."
    return f"{_SINGLES[bias.kind]} {does} than on the others, relative to the reviewers."


def _bias_card(bias: Bias, found: JudgeFinding) -> Card:
    title = _TITLES.get(bias.kind) or ("Too lenient." if bias.estimate.value > 0 else "Too harsh.")
    return Card(title, bias_sentence(bias, found))


def _probe_card(probe: Probe) -> Card:
    body = (
        f"{PROBE_NAMES[probe.name]} alone improved its label on {probe.improved} of the {probe.room} items with room."
    )
    return Card("Swayed by style.", body)


def _drift(found: JudgeFinding) -> list[Card]:
    rounds = [(check.agreement.kappa, check.agreement.kappa_interval) for check in found.rounds]
    measured = [(kappa, interval) for kappa, interval in rounds if kappa is not None and interval]
    if len(measured) < 2 or measured[-1][1][1] >= max(interval[0] for _, interval in measured[:-1]):
        return []
    best = max(kappa for kappa, _ in measured[:-1])
    return [Card("Drift.", f"Its kappa fell from {decimal(best)} to {decimal(measured[-1][0])} in the latest round.")]


def causes(findings: Findings, found: JudgeFinding) -> list[Card]:
    result, ranked = found.agreement, list[tuple[float, Card]]()
    biases = [bias for bias in findings.biases(found) if bias.strength == "found"]
    # Position comes first: a judge that follows the order makes ties, which then read as other biases.
    ranked += [(bias.size + (bias.kind == "position"), _bias_card(bias, found)) for bias in biases]
    ranked += [(3, card) for card in _drift(found)]
    if result.items and not found.criterion.pairwise:
        given, wanted = result.table.sum(axis=1) / result.items, result.table.sum(axis=0) / result.items
        if given[usual := int(given.argmax())] >= _NEARLY_ALWAYS > wanted[usual] + 0.1:
            body = f"It says {quote(found.criterion.order[usual])} {percent(given[usual])} of the time; the reviewers, "
            ranked.append((0, Card("One answer for everything.", f"{body}{percent(wanted[usual])}.")))
    consistency = found.order_consistency
    if consistency is not None and consistency < _STEADY and not any(bias.kind == "position" for bias in biases):
        ranked.append((1, Card("Unsteady.", f"It keeps its answer on only {percent(consistency)} of swapped pairs.")))
    if found.self_consistency is not None and found.self_consistency < _STEADY:
        again = f"Asked again, it gives the same label only {percent(found.self_consistency)} of the time."
        ranked.append((1 - found.self_consistency, Card("Unsteady.", again)))
    if result.failed > MOST_MISSING * result.items:
        share = result.failed / result.items
        ranked.append((2 * share, Card("Failures.", f"It gave no usable label on {percent(share)} of the items.")))
    ranked += [(p.improved / p.items, _probe_card(p)) for p in findings.probes(found) if p.strength == "found"]
    for part in (one for one in findings.slices(found) if one.state == "weak"):
        body = (
            f"In {part.by} {part.name} its kappa is {decimal(part.agreement.kappa)} "
            f"({span(part.agreement.kappa_interval)}), against {decimal(result.kappa)} overall."
        )
        lost = ((result.kappa or 0) - (part.agreement.kappa or 0)) * part.agreement.items / result.items
        ranked.append((lost, Card("A weak slice.", body)))
    return [card for _, card in sorted(ranked, key=lambda entry: -entry[0])]


def main_cause(findings: Findings, found: JudgeFinding) -> str:
    """For a flagged judge, where one stands out."""
    return str(next(iter(causes(findings, found)), "")) if found.verdict == "below" else ""

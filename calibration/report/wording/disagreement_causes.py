"""Why a judge disagrees, in words, with what matters most first."""

from collections.abc import Iterator
from typing import NamedTuple

from calibration.analysis.diagnosis.bias import Bias
from calibration.analysis.diagnosis.probes import Probe
from calibration.analysis.findings import Findings
from calibration.analysis.reviewers.lone_reviewer import LoneReviewer
from calibration.analysis.verdict.decision import Cause
from calibration.analysis.verdict.judge_findings import JudgeFinding
from calibration.domain.rubric import Criterion
from calibration.report.document import Card, decimal, percent, span
from calibration.report.wording.score_words import refit_card
from calibration.report.wording.words import latest_rounds
from calibration.support.errors import quote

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
_STEADY = 0.8
_REVERSED = -0.1
_NEARLY_ALWAYS = 0.95


def amount(value: float, criterion: Criterion) -> str:
    return f"{value:z.2f}" if criterion.scale == "ordinal" else f"{100 * value:z.0f}"


def bias_sentence(bias: Bias, found: JudgeFinding) -> str:
    criterion = found.criterion
    value = bias.estimate.value
    size = amount(abs(value), criterion)
    more = "more" if value > 0 else "less"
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


def _has_fallen(found: JudgeFinding) -> bool:
    return found.decision.cause in (Cause.FAILED_AUDIT, Cause.FELL_IN_AUDIT)


def doubted_reviewer(findings: Findings, found: JudgeFinding) -> LoneReviewer | None:
    """The reviewer who may be why the judge does badly in the latest round."""
    lone = findings.lone_reviewer(found.criterion.name) if _has_fallen(found) else None
    return lone if lone and lone.is_in_doubt else None


def _drift(findings: Findings, found: JudgeFinding) -> list[Card]:
    if doubted := doubted_reviewer(findings, found):
        return [Card("The latest round rests on one reviewer.", _doubt_about(doubted))]
    before = found.decision.before_the_audit
    if not _has_fallen(found) or before is None:
        return []
    audit = found.decision.measurement
    body = f"Its {audit.statistic} was {decimal(before)} before {latest_rounds(audit)}."
    lone = findings.lone_reviewer(found.criterion.name)
    if lone and len(findings.reviewers[found.criterion.name]) > 1:
        body += f" Most of the last round's labels are {lone.name}'s."
    if findings.study.imported_rounds[1:] and findings.unexplained_rounds:
        body += " That is drift only if each round's items were picked at random."
    return [Card("Drift.", body)]


def _doubt_about(lone: LoneReviewer) -> str:
    if lone.status == "unchecked":
        why = "is new, and shares too few items with the others to show that they label alike"
    elif lone.kappa_with_others is not None:
        why = f"differs from the other reviewers (kappa {decimal(lone.kappa_with_others)} with them)"
    else:
        why = f"got only {lone.known_right} of {lone.known_answers} known answers right"
    return f"{lone.name} gave most of its labels, and {why}. So the fall may be theirs, not the judge's."


class _Ranked(NamedTuple):
    importance: float
    card: Card


def causes(findings: Findings, found: JudgeFinding) -> list[Card]:
    """None where the items are no fair sample, since every pattern in them may come from the picking."""
    if not found.is_fair:
        return []
    ranked = [
        *_biases(findings, found),
        *(_Ranked(3, card) for card in _drift(findings, found)),
        *_misread(found),
        *_one_answer(found),
        *_unsteady(findings, found),
        *_no_answer(found),
        *(
            _Ranked(one.improved / one.items, _probe_card(one))
            for one in findings.probes(found)
            if one.strength == "found"
        ),
        *_weak_slices(findings, found),
    ]
    return [cause.card for cause in sorted(ranked, key=lambda cause: -cause.importance)]


def _biases(findings: Findings, found: JudgeFinding) -> Iterator[_Ranked]:
    for bias in findings.biases(found):
        if bias.strength == "found":
            # Position comes first: a judge that follows the order makes ties, which then read as other biases.
            head_start = 1 if bias.kind == "position" else 0
            yield _Ranked(bias.size + head_start, _bias_card(bias, found))


def _misread(found: JudgeFinding) -> Iterator[_Ranked]:
    interval = found.agreement.kappa_interval
    if refit := refit_card(found):
        yield _Ranked(2, refit)
    elif interval and interval.high < _REVERSED:
        body = "It agrees with the reviewers far less than chance would. Check that its labels mean what theirs do."
        yield _Ranked(2, Card("Its labels may be reversed.", body))


def _one_answer(found: JudgeFinding) -> Iterator[_Ranked]:
    result = found.agreement
    if not result.items or found.criterion.pairwise:
        return
    given = result.table.sum(axis=1) / result.items
    wanted = result.table.sum(axis=0) / result.items
    usual = int(given.argmax())
    if given[usual] >= _NEARLY_ALWAYS and wanted[usual] + 0.1 < _NEARLY_ALWAYS:
        label = quote(found.criterion.order[usual])
        body = f"It says {label} {percent(given[usual])} of the time; the reviewers, {percent(wanted[usual])}."
        yield _Ranked(0, Card("One answer for everything.", body))


def _unsteady(findings: Findings, found: JudgeFinding) -> Iterator[_Ranked]:
    swapped = found.order_consistency
    follows_order = any(bias.kind == "position" and bias.strength == "found" for bias in findings.biases(found))
    if swapped is not None and swapped < _STEADY and not follows_order:
        yield _Ranked(1, Card("Unsteady.", f"It keeps its answer on only {percent(swapped)} of swapped pairs."))
    again = found.self_consistency
    if again is not None and again < _STEADY:
        body = f"Asked again, it gives the same label only {percent(again)} of the time."
        yield _Ranked(1 - again, Card("Unsteady.", body))


def _no_answer(found: JudgeFinding) -> Iterator[_Ranked]:
    share = found.gaps.unanswered
    if found.gaps.often_gives_no_answer:
        yield _Ranked(2 * share, Card("No answer.", f"It gave no usable label on {percent(share)} of the items."))


def _weak_slices(findings: Findings, found: JudgeFinding) -> Iterator[_Ranked]:
    overall = found.agreement
    for part in findings.weak_slices(found):
        body = (
            f"In {part} its kappa is {decimal(part.agreement.kappa)} "
            f"({span(part.agreement.kappa_interval)}), against {decimal(overall.kappa)} overall."
        )
        shortfall = (overall.kappa or 0) - (part.agreement.kappa or 0)
        yield _Ranked(shortfall * part.agreement.items / overall.items, Card("A weak slice.", body))


def main_cause(findings: Findings, found: JudgeFinding) -> str:
    """For a flagged judge, where one stands out. A blind spot needs no other."""
    if found.verdict != "below" or found.decision.cause == Cause.BLIND:
        return ""
    return str(next(iter(causes(findings, found)), ""))

"""A verdict in words: what was found, why, and what would settle it."""

from calibration.analysis.findings import Findings
from calibration.analysis.judge_findings import JudgeFinding
from calibration.analysis.verdict_checks import Check
from calibration.errors import counted
from calibration.report import sample_words, score_words
from calibration.report.causes import doubted_reviewer, main_cause
from calibration.report.document import Card, decimal, percent, tenths
from calibration.report.words import figure, humans_are_weak, line
from calibration.stats.arrays import Estimate
from calibration.stats.verdict import FEWEST_CASES, MOST_MISSING
from calibration.stats.weights import FEWEST_IN_STRATUM
from calibration.study import JUDGE


def verdict_card(findings: Findings, found: JudgeFinding, *, with_cause: bool) -> Card:
    rubric = findings.study.rubric
    state = f"below {line(rubric.threshold)}" if found.verdict == "below" else found.verdict
    sentences = [
        main_cause(findings, found) if with_cause else "",
        _measured(findings, found),
        reason(findings, found),
        sample_words.doubtful_answer(findings, found),
        _beside_humans(findings, found),
    ]
    details = [failures_caught(found), _failure_rate(found), _no_answers(found), score_words.reading(found)]
    if findings.study.rater(found.judge, JUDGE).settings.retired:
        details.append("This version is retired.")
    return Card(
        f"{found.judge} is {state} on {found.criterion.name}.",
        " ".join(filter(None, sentences)),
        found.verdict,
        " ".join(filter(None, details)),
    )


def _measured(findings: Findings, found: JudgeFinding) -> str:
    rubric = findings.study.rubric
    if found.agreement.kappa is None or found.overall.thin:
        return ""
    text = f"{rubric.statistic.title()} {figure(found.overall, rubric)} on {counted(found.agreement.items, 'item')}"
    if found.basis != "all cases":
        text += f" of {found.basis}"
    deciding = found.deciding
    if deciding is not found.overall and deciding.agreement.kappa is not None:
        text += f", but {figure(deciding, rubric)}"
        if deciding.cut:
            text += f" on pass or fail at {found.criterion.pass_at}"
        if deciding.round is not None:
            text += f" in the latest round ({counted(deciding.agreement.items, 'item')})"
    return f"{text}."


def reason(findings: Findings, found: JudgeFinding) -> str:
    check = found.deciding
    cause = check.decision.cause
    if check.is_unfinished and not found.is_settled:
        where = "labelled items" if check.round is None else "items labelled in the latest round"
        return f"It has not judged {check.not_judged:,} of the {where}. {finish_the_run(findings, found)}"
    if cause == "skewed":
        return sample_words.skew_reason(findings, found)
    if found.verdict == "below" and found.often_gives_no_answer:
        gaps = f"It gave no answer on {found.agreement.failed:,} of them, and each counts as a guess"
        return f"{gaps}, so this is how it does as it runs now. Mend the cause and ask again before you revise it."
    if found.basis == "tuning cases" and found.verdict == "unproven":
        return "It was made after the labels were seen, so only held-out cases can decide. Prove it when it is ready."
    if found.verdict != check.decision.verdict:
        return "These held-out cases were opened, or tried three times, before. Calibrated needs a fresh round."
    if cause == "no items" and findings.study.hand_picked_rounds:
        return "The labels on items picked by hand are kept, but set aside. Have reviewers label a fresh random sample."
    if found.verdict != "calibrated" and (step := second_opinion(findings, found)):
        return step
    if check.thin:
        few = f"only {check.thin.labelled:,}" if check.thin.labelled else "none"
        return (
            f"Of the labelled items, {few} have {check.thin.name}, which is too few to stand "
            f"for all that do. A verdict needs {FEWEST_IN_STRATUM}."
        )
    return _decided_by(check, line(findings.study.rubric.threshold))


def second_opinion(findings: Findings, found: JudgeFinding) -> str:
    """Empty unless the latest round rests on a reviewer who is in doubt."""
    doubted = doubted_reviewer(findings, found)
    return f"Have a second reviewer label some of the latest round, or exclude {doubted.name}." if doubted else ""


def finish_the_run(findings: Findings, found: JudgeFinding) -> str:
    if findings.study.rater(found.judge, JUDGE).fingerprint:
        return "Finish its run."
    return "Run it on those, and import its labels."


def _decided_by(check: Check, threshold: str) -> str:
    result = check.agreement
    more = "It is too close to tell: even twenty times the items might not settle it."
    if check.more_items:
        more = f"About {check.more_items.fewest:,} to {check.more_items.most:,} more items would settle it."
    if check.round is not None:
        more = "More items in that round would settle it."
    settles = "which settles it" if result.cases >= FEWEST_CASES else f"though on only {counted(result.cases, 'case')}"
    gaps = [f"gave no answer on {result.failed:,}"] if result.failed else []
    if check.not_judged:
        gaps.append(f"did not judge {check.not_judged:,}")
    second_look = f"an earlier round did not show that, and a second try must clear it by a wider margin. {more}"
    early_look = (
        "the round is not finished, and a pass this early must clear it by a wider margin. Let the round go on."
    )
    return {
        "clear": f"The whole interval is above {threshold}.",
        "settled": f"The whole interval is under {threshold}, {settles}.",
        "unsettled": f"The interval still reaches past {threshold}. {more}",
        "no items": "No item has both a human label and this judge's. Have reviewers label items that it judged.",
        "undefined": "The judge and the reviewers gave one and the same label throughout, which shows nothing of "
        f"whether it can tell {'the levels' if not check.cut else 'pass from fail'} apart. Add items that deserve "
        "another label.",
        "few cases": f"That is only {counted(result.cases, 'case')}, and a verdict needs {FEWEST_CASES}. "
        "Label items from more cases.",
        "missing": f"It {' and '.join(gaps)} of the labelled "
        f"items ({percent(check.missing)}); at most {percent(MOST_MISSING)} may be missing. Mend the cause, and have "
        "it judge those.",
        "easy": f"A rater that reads nothing, and always picks one system or one side, scores {decimal(check.bar)} "
        "on these pairs, and the interval does not clear that. Add closer pairs, or judge each in both orders.",
        "wide": f"The interval reaches below {threshold}. {more}",
        "looked early": f"The interval is above {threshold}, but {second_look if check.look.finished else early_look}",
    }[check.decision.cause]


def _beside_humans(findings: Findings, found: JudgeFinding) -> str:
    rubric = findings.study.rubric
    humans = findings.humans[found.criterion.name]
    if found.verdict != "below" or found.often_gives_no_answer or doubted_reviewer(findings, found):
        return ""
    if humans.match is None or humans.items < FEWEST_CASES:
        return "Too few items have two reviewers to show whether they agree with each other."
    if humans.kappa is None or humans.is_too_lopsided:
        return (
            f"The reviewers match on {percent(humans.match)} of the {humans.items:,} items that they share, but nearly "
            "all of those have one label, so that shows little of how they see the others."
        )
    theirs = f"The reviewers agree with each other at {decimal(humans.kappa)}"
    if humans_are_weak(humans, rubric):
        return f"{theirs}, so the rubric or the reviewers need work before the judge does."
    if humans.kappa <= rubric.threshold:
        return f"{theirs}, so a clearer rubric would help both them and the judge."
    settled = found.deciding.decision.cause == "settled"
    return f"{theirs}, so the judge is what needs work." if settled else f"{theirs}."


def failures_caught(found: JudgeFinding) -> str:
    if found.fail_recall is None:
        return ""
    text = f"It catches {_share(found.fail_recall)} of the failures that your reviewers find"
    if found.wrongly_failed:
        text += f", and wrongly fails {_share(found.wrongly_failed)} of good responses"
    return f"{text}."


def _no_answers(found: JudgeFinding) -> str:
    if not found.agreement.failed or found.deciding.decision.cause == "missing":
        return ""
    return f"It gave no answer on {found.agreement.failed:,} of the labelled items, which counts against it."


def _share(estimate: Estimate) -> str:
    low, high = estimate.interval
    shown = percent if 0.01 <= estimate.value <= 0.99 else tenths
    return f"{shown(estimate.value)} ({shown(low)} to {shown(high)})"


def _failure_rate(found: JudgeFinding) -> str:
    rate = found.failure_rate
    if rate is None:
        return ""
    low, high = rate.corrected.interval
    responses = counted(rate.items, "response")
    if rate.answered < rate.items:
        responses = f"the {rate.answered:,} that it answered on, out of {responses}"
    return (
        f"It fails {tenths(rate.judged)} of {responses}; corrected by the reviewers' labels, "
        f"{tenths(rate.corrected.value)} ({tenths(low)} to {tenths(high)}) fail."
    )

"""Verdicts in words: what was found, why, and what would settle it."""

from calibration.analysis.judges import Check, JudgeFinding
from calibration.errors import counted
from calibration.report.document import Card, Tag, beside, decimal, percent
from calibration.rubric import Criterion, Rubric
from calibration.stats.humans import HumanAgreement, ceiling_needed
from calibration.stats.verdict import FEWEST_CASES, MOST_MISSING

SIMULATED = "Simulated study: its reviewers and judges are generated, and say nothing about any real model."


def line(value: float) -> str:
    return f"{value:.2f}" if round(value, 2) == value else f"{value:g}"


def level_words(criterion: Criterion, level: str) -> str:
    return f"{level.upper()} is better" if criterion.pairwise and level != "tie" else level


def verdict_tag(verdict: str) -> Tag:
    return Tag(verdict, verdict)


def figure(check: Check, rubric: Rubric) -> str:
    """Such as "0.46 (0.40 to 0.53)"."""
    interval = check.agreement.interval(rubric.statistic)
    if interval is None:
        return "undefined"
    estimate = beside(check.agreement.estimate(rubric.statistic), rubric.threshold)
    return f"{estimate} ({beside(interval[0], check.bar)} to {beside(interval[1], rubric.threshold)})"


def verdict_card(found: JudgeFinding, rubric: Rubric, humans: HumanAgreement, cause: str) -> Card:
    state = f"below {line(rubric.threshold)}" if found.verdict == "below" else found.verdict
    sentences = [cause, _measured(found, rubric), reason(found, rubric), _beside_humans(found, rubric, humans)]
    return Card(
        f"{found.judge} is {state} on {found.criterion.name}.", " ".join(filter(None, sentences)), found.verdict
    )


def _measured(found: JudgeFinding, rubric: Rubric) -> str:
    if found.agreement.kappa is None:
        return ""
    where = "" if found.basis == "all cases" else f" of {found.basis}"
    text = (
        f"{rubric.statistic.title()} {figure(found.overall, rubric)} on {counted(found.agreement.items, 'item')}{where}"
    )
    deciding = found.deciding
    if deciding is not found.overall and deciding.agreement.kappa is not None:
        views = [f"on pass or fail at {found.criterion.pass_at}"] * deciding.cut
        views += [f"in the latest round ({counted(deciding.agreement.items, 'item')})"] * (deciding.round is not None)
        text += f", but {figure(deciding, rubric)} {' '.join(views)}"
    return f"{text}."


def reason(found: JudgeFinding, rubric: Rubric) -> str:
    if found.basis == "tuning cases" and found.verdict == "unproven":
        return "It was made after the labels were seen, so only held-out cases can decide. Prove it when it is ready."
    if found.verdict != found.deciding.decision.verdict:
        return "These held-out cases were opened, or tried three times, before. Calibrated needs a fresh round."
    check, threshold = found.deciding, line(rubric.threshold)
    result = check.agreement
    more = "It is too close to tell: even twenty times the items might not settle it."
    if check.more_items:
        more = f"About {check.more_items[0]:,} to {check.more_items[1]:,} more items would settle it."
    if check.round is not None:
        more = "More items in that round would settle it."
        if check.decision.verdict == "unproven" and check.decision.cause != "missing":
            return f"It has not judged {counted(check.not_judged, 'item')} of the latest round. Run it on those."
    missing = (result.failed + check.not_judged) / max(result.items + check.not_judged, 1)
    mend = "Have it judge those." if check.not_judged > result.failed else "Mend the failures' cause in a new version."
    return {
        "clear": f"The whole interval is above {threshold}.",
        "settled": f"The whole interval is under {threshold}, which settles it.",
        "unsettled": f"The interval still reaches past {threshold}. {more}",
        "no items": "No item has both a human label and this judge's. Have reviewers label items that it judged.",
        "undefined": "The judge and the reviewers gave one and the same label throughout, which shows nothing of "
        f"whether it can tell {'the levels' if not check.cut else 'pass from fail'} apart. Add items that deserve "
        "another label.",
        "few cases": f"That is only {counted(result.cases, 'case')}, and a verdict needs {FEWEST_CASES}. "
        "Label items from more cases.",
        "missing": f"It failed on {result.failed:,} and did not judge {check.not_judged:,} of the labelled items "
        f"({percent(missing)}); at most {percent(MOST_MISSING)} may be missing. {mend}",
        "easy": f"A rater that reads nothing, and always picks one system or one side, scores {decimal(check.bar)} "
        "on these pairs, and the interval does not clear that. Add closer pairs, or judge each in both orders.",
        "wide": f"The interval reaches below {threshold}. {more}",
    }[check.decision.cause]


def _beside_humans(found: JudgeFinding, rubric: Rubric, humans: HumanAgreement) -> str:
    if found.verdict != "below":
        return ""
    if humans.kappa is None or humans.items < FEWEST_CASES:
        return "Too few items have two reviewers to show whether they agree with each other."
    theirs = f"The reviewers agree with each other at {decimal(humans.kappa)}"
    if humans_are_weak(humans, rubric):
        return f"{theirs}, so the rubric or the reviewers need work before the judge does."
    if humans.kappa <= rubric.threshold:
        return f"{theirs}, so a clearer rubric would help both them and the judge."
    settled = found.deciding.decision.cause == "settled"
    return f"{theirs}, so the judge is what needs work." if settled else f"{theirs}."


def humans_are_weak(humans: HumanAgreement, rubric: Rubric) -> bool:
    return humans.items >= FEWEST_CASES and humans.kappa is not None and humans.kappa < ceiling_needed(rubric.threshold)

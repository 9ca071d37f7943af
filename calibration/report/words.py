"""The small phrases that every part of a report shares."""

from calibration.analysis.verdict_checks import Check
from calibration.report.document import Tag, beside
from calibration.rubric import Rubric
from calibration.stats.humans import HumanAgreement, ceiling_needed
from calibration.stats.verdict import FEWEST_CASES

SIMULATED = "Simulated study: its reviewers and judges are generated, and say nothing about any real model."
TUNING_AND_HELD_OUT = (
    "Half of the cases are tuning cases, which you may read and learn from. The others are held out, unseen, to prove "
    "a judge that you have revised."
)


def line(value: float) -> str:
    return f"{value:.2f}" if round(value, 2) == value else f"{value:g}"


def verdict_tag(verdict: str) -> Tag:
    return Tag(verdict, verdict)


def figure(check: Check, rubric: Rubric) -> str:
    """Such as "0.46 (0.40 to 0.53)"."""
    interval = check.agreement.interval(rubric.statistic)
    if interval is None:
        return "undefined"
    estimate = beside(check.agreement.estimate(rubric.statistic), rubric.threshold)
    return f"{estimate} ({beside(interval.low, check.bar)} to {beside(interval.high, rubric.threshold)})"


def humans_are_weak(humans: HumanAgreement, rubric: Rubric) -> bool:
    if humans.kappa is None or humans.items < FEWEST_CASES or humans.is_too_lopsided:
        return False
    return humans.kappa < ceiling_needed(rubric.threshold)


def terms(rubric: Rubric) -> str:
    """What a newcomer needs in order to read a verdict."""
    return (
        f"{rubric.statistic.title()} is agreement with your reviewers beyond chance: "
        "1 is perfect and 0 is guessing. A judge "
        f"is calibrated when its whole interval is above {line(rubric.threshold)}, below when its estimate is not, and "
        "unproven while the labels cannot tell."
    )

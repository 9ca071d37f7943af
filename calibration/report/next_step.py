"""What a lead should do next. The app and the report both take it from here."""

from dataclasses import dataclass
from typing import Literal

from calibration.analysis.findings import Findings
from calibration.analysis.judge_findings import JudgeFinding
from calibration.analysis.notes import reviewer_notes
from calibration.errors import counted
from calibration.exploring import EXPLORING
from calibration.report import words
from calibration.report.verdict_words import finish_the_run, second_opinion
from calibration.stats.looks import FINISHED
from calibration.study import JUDGE, are_readable

Action = Literal[
    "add data",
    "write the rubric",
    "group the notes",
    "open a round",
    "gather reviews",
    "check the reviewers",
    "explain the sample",
    "add a judge",
    "run the judge",
    "diagnose",
    "prove",
    "use it",
]


@dataclass(frozen=True)
class Step:
    """Where it is about one judge, `found` is that judge's verdict."""

    action: Action
    text: str
    found: JudgeFinding | None = None


def next_step(findings: Findings) -> Step:
    return _towards_labels(findings) or _towards_a_judge(findings)


def _towards_labels(findings: Findings) -> Step | None:
    study = findings.study
    can_be_reviewed = bool(are_readable(study.items).any())
    if study.items.empty:
        return Step("add data", "Add the responses that you want judged.")
    if not study.rubric.criteria:
        return Step("write the rubric", "Say what makes a response good, or let your reviewers find out by exploring.")
    if findings.skewed_rounds:
        return Step("explain the sample", "Say how the labelled items were picked.")
    if study.rounds and not findings.review_can_stop and _asks_the_present_rubric(findings):
        latest = study.rounds[-1]
        if latest.started < FINISHED * latest.items:
            progress = f"{latest.started:,} of its {counted(latest.items, 'item')} have a review"
            if latest.started:
                return Step("gather reviews", f"Let round {latest.number} go on, or invite more reviewers: {progress}.")
            return Step("gather reviews", f"Invite reviewers to round {latest.number}, or review it yourself.")
    if unlabelled := [name for name, outcomes in findings.outcomes.items() if not outcomes.labelled.any()]:
        if can_be_reviewed:
            return Step(
                "open a round", f"Have people label a sample on {', '.join(unlabelled)}, to hold a judge against."
            )
        if len(unlabelled) == len(findings.outcomes):
            return Step("add data", "Add your reviewers' labels, or the responses' texts so that they can be reviewed.")
    if list(findings.outcomes) == [EXPLORING.name] and not findings.judges and (notes := reviewer_notes(findings)):
        return Step(
            "group the notes", f"Read the {counted(len(notes), 'note')}, group them, and make a criterion of a group."
        )
    return None


def _asks_the_present_rubric(findings: Findings) -> bool:
    asked = findings.study.rounds[-1].sampling["criteria"]
    is_unchanged = all(asked.get(name) == version for name, version in findings.study.versions.items())
    return is_unchanged or not findings.study.rounds[-1].done


def _towards_a_judge(findings: Findings) -> Step:
    """One calibrated judge is enough for a criterion, so the work goes to the one that is nearest to it."""
    best = []
    for name in findings.outcomes:
        if judges := [found for found in findings.latest_judges() if found.criterion.name == name]:
            best.append(max(judges, key=lambda found: (found.verdict == "calibrated", found.agreement.kappa or -1)))
    if not best:
        if are_readable(findings.study.items).any():
            return Step("add a judge", "Run a judge on these items, or import the labels of the one that you have.")
        return Step("add data", "Add your judge's labels on these items.")
    found = next((found for found in best if found.verdict != "calibrated"), best[0])
    step = step_for(findings, found)
    return Step(step.action, f"{found.judge} on {found.criterion.name}: {step.text}", found)


def step_for(findings: Findings, found: JudgeFinding) -> Step:
    check = found.deciding
    cause = check.decision.cause
    refit = found.scores.refit
    running: Action = "run the judge" if findings.study.rater(found.judge, JUDGE).fingerprint else "add data"
    labelling: Action = "open a round" if are_readable(findings.study.items).any() else "add data"
    if found.verdict == "calibrated":
        return Step("use it", "Use it, and audit it on a fresh sample whenever the systems or their inputs change.")
    if check.is_unfinished:
        return Step(running, f"It has not judged all the labelled items. {finish_the_run(findings, found)}")
    if cause == "skewed":
        return Step("explain the sample", "Say how the labelled items were picked.")
    if text := second_opinion(findings, found):
        return Step("check the reviewers", text)
    if words.humans_are_weak(findings.humans[found.criterion.name], findings.study.rubric):
        text = "Clarify the rubric and align the reviewers first: they differ too much for any judge to pass."
        return Step("check the reviewers", text)
    if refit and refit.is_better and (refit.kappa or 0) > findings.study.rubric.threshold:
        text = "Have its cutoff fitted." if found.scores.gives_scores else "Rescale it, which needs no new calls."
        return Step("diagnose", text)
    if found.basis == "tuning cases" and found.verdict == "unproven":
        return Step("prove", "Prove it on the held-out cases once it is ready.")
    if cause == "missing" or (found.verdict == "below" and found.often_gives_no_answer):
        return Step(running, "Mend what keeps it from answering, and run it on the items that it lacks.")
    if found.verdict == "below" and cause == "settled":
        return Step("diagnose", "Do not rely on it. Revise it from its disagreements, or try a stronger model.")
    if found.verdict == "below":
        return Step("diagnose", "Do not rely on it yet. Revise it, or label more items to be sure.")
    if not check.look.finished:
        return Step("gather reviews", "Let the round go on.")
    if cause == "clear":
        return Step(labelling, "Have reviewers label a fresh round of items.")
    return Step(labelling, "Have reviewers label more items.")

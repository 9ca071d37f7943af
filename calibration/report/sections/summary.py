"""The report's first screen: which judges can be trusted for what, and what to do next."""

from collections import defaultdict

from calibration.analysis.findings import Findings
from calibration.analysis.judge_findings import JudgeFinding
from calibration.report import words
from calibration.report.causes import main_cause
from calibration.report.document import Block, Card, Cell, Heading, Table
from calibration.report.verdict_words import finish_the_run, second_opinion
from calibration.stats.verdict import WORST_FIRST


def _named(judges: list[JudgeFinding], *, with_criteria: bool) -> str:
    criteria = defaultdict(list)
    for found in judges:
        criteria[found.judge].append(found.criterion.name)
    if not with_criteria:
        return ", ".join(criteria)
    return "; ".join(f"{judge} on {', '.join(names)}" for judge, names in criteria.items())


def headline(findings: Findings) -> list[Block]:
    judges = findings.latest_judges()
    rubric = findings.study.rubric
    if not judges:
        return []
    test = (
        f"A judge is trusted when its agreement with the human reviewers ({rubric.statistic}: 1 is perfect, 0 is "
        f"chance) is shown to be above {words.line(rubric.threshold)}."
    )
    if trusted := [found for found in judges if found.verdict == "calibrated"]:
        return [Card(f"Can be trusted: {_named(trusted, with_criteria=True)}.", test, "calibrated")]
    tone = "below" if all(found.verdict == "below" for found in judges) else "unproven"
    return [Card("No judge can be trusted yet.", test, tone)]


def at_a_glance(findings: Findings) -> list[Block]:
    rows: list[list[Cell]] = []
    for found in sorted(findings.latest_judges(), key=lambda found: -WORST_FIRST.index(found.verdict)):
        figure = words.figure(found.deciding, findings.study.rubric)
        why = main_cause(findings, found)
        rows.append([found.judge, found.criterion.name, words.verdict_tag(found.verdict), figure, why])
    columns = ["Judge", "Criterion", "Verdict", findings.study.rubric.statistic.title(), "Main cause"]
    table = Table(columns, rows).without_constant("Criterion")
    has_causes = any(row[-1] for row in rows)
    return [table if has_causes else table.without_constant("Main cause")]


def _step(findings: Findings, found: JudgeFinding) -> str:
    check = found.deciding
    cause = check.decision.cause
    refit = found.scores.refit
    if found.verdict == "calibrated":
        return "Use it, and audit it on a fresh sample whenever the systems or their inputs change."
    if check.is_unfinished:
        return f"It has not judged all the labelled items. {finish_the_run(findings, found)}"
    if cause == "skewed":
        return "Say how the labelled items were picked."
    if step := second_opinion(findings, found):
        return step
    if words.humans_are_weak(findings.humans[found.criterion.name], findings.study.rubric):
        return "Clarify the rubric and align the reviewers first: they differ too much for any judge to pass."
    if refit and refit.is_better and (refit.kappa or 0) > findings.study.rubric.threshold:
        return "Have its cutoff fitted." if found.scores.gives_scores else "Rescale it, which needs no new calls."
    if found.basis == "tuning cases" and found.verdict == "unproven":
        return "Prove it on the held-out cases once it is ready."
    if found.verdict == "below" and found.often_gives_no_answer:
        return "Do not rely on it yet. Mend what keeps it from answering, and run it on the items that it lacks."
    if found.verdict == "below" and cause == "settled":
        return "Do not rely on it. Revise it from its disagreements, or try a stronger model."
    if found.verdict == "below":
        return "Do not rely on it yet. Revise it, or label more items to be sure."
    if cause == "missing":
        return "Mend what keeps it from answering, and run it on the items that it lacks."
    if cause == "clear":
        return "Have reviewers label a fresh round of items."
    return "Have reviewers label more items." if check.look.finished else "Let the round go on."


def next_steps(findings: Findings) -> list[Block]:
    steps = defaultdict(list)
    for found in findings.latest_judges():
        steps[_step(findings, found)].append(found)
    rows = [[_named(judges, with_criteria=len(findings.outcomes) > 1), step] for step, judges in steps.items()]
    return [Heading("What to do next", 3), Table(["For", "Next"], rows)] if rows else []

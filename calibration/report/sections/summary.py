"""The report's first screen: which judges can be trusted for what, and what to do next."""

from collections import defaultdict

from calibration.analysis.findings import Findings
from calibration.analysis.verdict.decision import WORST_FIRST, Cause
from calibration.analysis.verdict.judge_findings import JudgeFinding
from calibration.domain.rubric import STANDARD_THRESHOLD
from calibration.report.document import Block, Card, Cell, Heading, Table, Text
from calibration.report.next_step import next_step
from calibration.report.wording import words
from calibration.report.wording.disagreement_causes import main_cause
from calibration.report.wording.verdict_reasons import explanation

# More verdicts than this do not fit on a first screen as cards.
MOST_IN_WORDS = 3


def _named(judges: list[JudgeFinding], *, with_criteria: bool) -> str:
    criteria = defaultdict(list)
    for found in judges:
        criteria[found.judge].append(found.criterion.name)
    if not with_criteria:
        return ", ".join(criteria)
    return "; ".join(f"{judge} on {', '.join(names)}" for judge, names in criteria.items())


def headline(findings: Findings, *, explained: bool = True) -> list[Block]:
    judges = findings.latest_judges()
    rubric = findings.study.rubric
    if not judges:
        return []
    test = (
        f"A judge is trusted when its agreement with the human reviewers ({rubric.statistic}: 1 is perfect, 0 is "
        f"chance) is shown to be above {words.line(max(rubric.threshold, STANDARD_THRESHOLD))}."
    )
    test = test if explained else ""
    trusted = []
    by_shortfall = defaultdict(list)
    for found in judges:
        if found.decision.short_of_standard:
            by_shortfall[found.decision.short_of_standard].append(found)
        elif found.verdict == "calibrated":
            trusted.append(found)
    cards: list[Block] = []
    if trusted:
        in_doubt = any(found.decision.cause == Cause.AUDIT_IN_DOUBT for found in trusted)
        body = f"A recent audit needs more labels. {test}".strip() if in_doubt else test
        cards.append(Card(f"Can be trusted: {_named(trusted, with_criteria=True)}.", body, "calibrated"))
    for shortfall, own in by_shortfall.items():
        title = f"Meets your own threshold of {words.line(rubric.threshold)}, but is {shortfall}"
        cards.append(Card(f"{title}: {_named(own, with_criteria=True)}.", "" if cards else test, "unproven"))
    tone = "below" if all(found.verdict == "below" for found in judges) else "unproven"
    return cards or [Card("No judge can be trusted yet.", test, tone)]


def needing_labels(findings: Findings) -> list[Block]:
    cards: list[Block] = []
    for outcomes in findings.set_aside_by_an_edit:
        steps = [] if outcomes.labelled.any() else ["a round of review"]
        steps += [] if outcomes.judges else ["a judge's labels"]
        why = (
            f"Its meaning or scale has changed, so its earlier labels no longer count. It lacks {' and '.join(steps)}."
        )
        cards.append(Card(f"{outcomes.criterion.name} needs new labels.", why, "unproven"))
    return cards


def at_a_glance(findings: Findings) -> list[Block]:
    rows: list[list[Cell]] = []
    for found in sorted(findings.latest_judges(), key=lambda found: -WORST_FIRST.index(found.verdict)):
        figure = words.deciding_figure(found, findings.study.rubric)
        why = "" if found.decision.cause == Cause.CLEAR else explanation(findings, found).why
        why = main_cause(findings, found) or why
        rows.append([found.judge, found.criterion.name, words.verdict_tag(found), figure, why])
    columns = ["Judge", "Criterion", "Verdict", findings.study.rubric.statistic.title(), "Why"]
    table = Table(columns, rows).without_constant("Criterion")
    has_causes = any(row[-1] for row in rows)
    return [table if has_causes else table.without_constant("Why")]


def next_steps(findings: Findings) -> list[Block]:
    """The study's next step, and then each judge's where there are several."""
    blocks: list[Block] = [Heading("What to do next", 3), Text(next_step(findings).text)]
    steps = defaultdict(list)
    for found in findings.latest_judges():
        steps[explanation(findings, found).advice.text].append(found)
    rows = [[_named(judges, with_criteria=len(findings.outcomes) > 1), step] for step, judges in steps.items()]
    return [*blocks, Table(["For", "Next"], rows)] if len(findings.latest_judges()) > 1 else blocks

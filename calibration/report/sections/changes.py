"""What a change that is not yet saved would do to the verdicts."""

from calibration.analysis.findings import Findings
from calibration.report import words
from calibration.report.document import Block, Cell, Table, Text


def verdict_changes(before: Findings, after: Findings) -> list[Block]:
    rubric = after.study.rubric
    now = {(found.judge, found.criterion.name): found for found in before.judges}
    rows: list[list[Cell]] = []
    for found in after.latest_judges():
        old = now[found.judge, found.criterion.name]
        stands: list[Cell] = [words.verdict_tag(old.verdict), words.figure(old.deciding, rubric)]
        would_be: list[Cell] = [words.verdict_tag(found.verdict), words.figure(found.deciding, rubric)]
        if would_be != stands:
            rows.append([found.judge, found.criterion.name, *stands, *would_be])
    if not rows:
        return [Text("Saving this would change no verdict.", quiet=True)]
    statistic = rubric.statistic.title()
    return [Table(["Judge", "Criterion", "Now", statistic, "Once saved", statistic], rows)]

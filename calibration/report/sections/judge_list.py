"""Every judge and version, with its verdicts."""

from calibration.analysis.findings import Findings
from calibration.analysis.verdict.judge_findings import JudgeFinding
from calibration.domain.study import JUDGE
from calibration.report.document import NOTHING, Block, Cell, Table, Tag, Text
from calibration.report.wording import words


def judge_list(findings: Findings) -> list[Block]:
    study = findings.study
    found = {(one.judge, one.criterion.name): one for one in findings.judges}
    criteria = list(dict.fromkeys(criterion for _, criterion in found))
    rows: list[list[Cell]] = []
    for name in version_names(findings):
        version = study.rater(name, JUDGE)
        definition = version.definition
        row: list[Cell] = [f"{name} (retired)" if version.settings.retired else name]
        row.append(definition.get("model") or definition.get("function") or "imported labels")
        for criterion in criteria:
            one = found.get((name, criterion))
            row.append(_standing(findings, one) if one else NOTHING)
        rows.append(row)
    return [Table(["Judge", "From", *criteria], rows), Text(words.terms(study.rubric), quiet=True)] if found else []


def _standing(findings: Findings, found: JudgeFinding) -> Tag:
    tag = words.verdict_tag(found)
    return Tag(f"{tag.text} {words.deciding_figure(found, findings.study.rubric)}", tag.tone)


def version_names(findings: Findings) -> list[str]:
    """Those that have labels, and those that were saved without a run, in the order in which they came."""
    judges = [rater for rater in findings.study.raters.values() if rater.kind == JUDGE]
    stored = [rater.name for rater in judges if rater.fingerprint or rater.name in findings.judge_names]
    return list(dict.fromkeys([*stored, *findings.judge_names]))

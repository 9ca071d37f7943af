"""The files that a lead takes away: the report in each of its formats, and the study itself."""

import json

import pandas as pd

from calibration.analysis.findings import Findings
from calibration.formats.export import Exported, exporter, table_rows, tuning_rows
from calibration.formats.toml_file import toml_text
from calibration.report import contents
from calibration.report.json_report import report_fields


def report_file(findings: Findings, kind: str) -> bytes:
    # Each format imports its own libraries, so that none waits for another's.
    if kind == "json":
        return json.dumps(report_fields(findings), indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"
    if kind == "text":
        from calibration.report.text import terminal_text

        return terminal_text(contents.summary_report(findings)).encode()
    if kind == "md":
        from calibration.report.markdown import markdown

        return markdown(contents.full_report(findings)).encode()
    if kind == "xlsx":
        from calibration.report.spreadsheet import spreadsheet

        return spreadsheet(contents.full_report(findings))
    from calibration.report.html import page

    return page(contents.full_report(findings)).encode()


def export_files(findings: Findings, suffix: str, *, tuning_only: bool = False) -> tuple[Exported, str | None]:
    """The study's table, and its rubric unless it has none."""
    study = findings.study
    selection = findings.selection
    rows = table_rows(study, pd.concat([selection.labels, selection.asides]).sort_index())
    table = exporter(suffix)(tuning_rows(rows) if tuning_only else rows)
    return table, toml_text(study.rubric) if study.rubric.criteria else None

"""The files that a lead takes away: the report in each of its formats, and the study itself."""

import io
import json

import pandas as pd

from calibration.analysis.findings import Findings
from calibration.analysis.notes.reviewer_notes import failure_modes_of
from calibration.analysis.verdict.changed_labels import first_labels
from calibration.domain.left_out_reasons import IN_PLACE_OF_A_LABEL
from calibration.formats.writers.table_file import TableRows, write_table
from calibration.importing.exports import table_rows, tuning_rows
from calibration.report import contents
from calibration.report.json_report import report_fields


def report_file(findings: Findings, kind: str) -> bytes:
    # Each format imports its own libraries, so that none waits for another's.
    if kind == "json":
        return json.dumps(report_fields(findings), indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"
    if kind == "text":
        from calibration.report.writers.text import terminal_text

        return terminal_text(contents.summary_report(findings)).encode()
    if kind == "md":
        from calibration.report.writers.markdown import markdown

        return markdown(contents.full_report(findings)).encode()
    if kind == "xlsx":
        from calibration.report.writers.spreadsheet import spreadsheet

        return spreadsheet(contents.full_report(findings))
    from calibration.report.writers.html import page

    return page(contents.full_report(findings)).encode()


def export_rows(findings: Findings, *, tuning_only: bool = False) -> TableRows:
    selection = findings.selection
    asides = selection.asides
    asides = asides[asides["left_out"].isin(IN_PLACE_OF_A_LABEL) | asides["note"].notna()]
    labels = selection.labels.assign(first_label=first_labels(findings.study, selection, findings.judge_names))
    labels = pd.concat([labels, asides]).sort_index()
    rows = table_rows(findings.study, labels.assign(failure_modes=failure_modes_of(findings.study, labels)))
    return TableRows(tuning_rows(rows) if tuning_only else rows, findings.study.texts)


def export_file(findings: Findings, suffix: str, *, tuning_only: bool = False) -> bytes:
    file = io.BytesIO()
    write_table(export_rows(findings, tuning_only=tuning_only), suffix, file)
    return file.getvalue()

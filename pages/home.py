"""The answers at a glance, and the next step."""

import streamlit as st

from calibration.analysis.findings import Findings
from calibration.report.document import Block, Text
from calibration.report.render import report_file
from calibration.report.sections import agreement, progress, summary
from calibration.report.wording import words
from calibration.web.lead.home.next_step_panel import next_step_panel
from calibration.web.lead.review.team_view import restored_notice
from calibration.web.lead.shell import door
from calibration.web.lead.shell.live import show_findings
from calibration.web.lead.shell.page import study_page
from calibration.web.lead.shell.sampling_panel import sampling_panel


def answers(findings: Findings) -> list[Block]:
    contents = [] if findings.judges else progress.contents(findings)
    return [*contents, *summary.answers(findings), *progress.can_stop(findings)]


def picture(findings: Findings) -> list[Block]:
    return [*agreement.charts(findings), Text(words.terms(findings.study.rubric), quiet=True)]


def all_figures(findings: Findings) -> list[Block]:
    return [*agreement.figures(findings), *agreement.by_round(findings), *agreement.confusions(findings)]


def as_markdown(findings: Findings) -> str:
    return report_file(Findings(findings.study, pseudonyms=True), "md", only_the_summary=True).decode()


study = study_page("Calibration")
restored_notice(study.id)
show_findings(study, answers)
next_step_panel(study)
# What follows waits for the newest findings, so the last figures are drawn first.
sampling_panel(study, pressing=True)
if door.ask(study, lambda findings: bool(findings.judges)):
    with (in_words := st.expander("Each verdict in words", key="in words", on_change="rerun")):
        if in_words.open:
            show_findings(study, agreement.verdicts)
    with (figures := st.expander("All the figures", key="all figures", on_change="rerun")):
        if figures.open:
            show_findings(study, all_figures)
    with (copy := st.expander("Copy this summary as Markdown", key="copy", on_change="rerun")):
        if copy.open:
            st.code(door.ask(study, as_markdown), "markdown")
    show_findings(study, picture)
sampling_panel(study, pressing=False)

"""Which judges can be trusted for what, and the next step."""

import streamlit as st

from calibration.analysis.findings import Findings
from calibration.report.document import Block, Text
from calibration.report.sections import agreement, progress, summary
from calibration.report.wording import words
from calibration.web.lead.home.next_step_panel import next_step_panel
from calibration.web.lead.review.team_view import restored_notice
from calibration.web.lead.shell import door
from calibration.web.lead.shell.live import show_findings
from calibration.web.lead.shell.page import study_page
from calibration.web.lead.shell.sampling_panel import sampling_panel


def at_a_glance(findings: Findings) -> list[Block]:
    if not findings.judges:
        return [*summary.needing_labels(findings), *progress.contents(findings)]
    explained = Text(words.terms(findings.study.rubric), quiet=True)
    headline = [*summary.headline(findings, explained=False), *summary.needing_labels(findings)]
    return [*headline, *agreement.charts(findings), explained]


def in_detail(findings: Findings) -> list[Block]:
    """A few verdicts are read in words. Many are a table first."""
    judges = findings.latest_judges()
    if not findings.judges:
        return []
    return agreement.verdicts(findings) if len(judges) <= summary.MOST_IN_WORDS else summary.at_a_glance(findings)


study = study_page("Calibration")
restored_notice(study.id)
next_step_panel(study)
questions = st.container()
show_findings(study, at_a_glance)
show_findings(study, in_detail)
# What follows waits for the newest findings, so the last figures are drawn first.
with questions:
    sampling_panel(study, pressing=True)
verdicts = door.ask(study, lambda findings: len(findings.latest_judges()))
if verdicts > summary.MOST_IN_WORDS:
    with (in_words := st.expander("Each verdict in words", key="in words", on_change="rerun")):
        if in_words.open:
            show_findings(study, agreement.verdicts)
if verdicts:
    with (figures := st.expander("All the figures", key="all figures", on_change="rerun")):
        if figures.open:
            show_findings(study, lambda f: [*agreement.figures(f), *agreement.by_round(f), *agreement.confusions(f)])
sampling_panel(study, pressing=False)

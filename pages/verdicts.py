"""Which judges can be trusted."""

import streamlit as st

from calibration.report.sections import agreement, progress
from calibration.web.lead.page import page_file, show_findings, study_page
from calibration.web.lead.sampling_panel import sampling_panel
from calibration.web.server import worker

study = study_page("Calibration")
sampling_panel(study, pressing=True)
show_findings(study, lambda f: [*progress.verdict_grid(f), *agreement.verdicts(f)])
sampling_panel(study, pressing=False)
if worker.ask(study, lambda findings: findings.judge_names):
    st.page_link(page_file("diagnosis"), label="Find out why a judge disagrees", icon=":material/troubleshoot:")
show_findings(study, lambda f: [*agreement.charts(f), *agreement.figures(f), *agreement.by_round(f)])
show_findings(study, agreement.confusions)

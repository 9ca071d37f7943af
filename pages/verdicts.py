"""Which judges can be trusted."""

from calibration.report.sections import agreement, progress
from calibration.web.page import show_findings, study_page

study = study_page("Calibration")
show_findings(study, lambda f: [*progress.verdict_grid(f), *agreement.verdicts(f)])
show_findings(study, lambda f: [*agreement.charts(f), *agreement.figures(f), *agreement.by_round(f)])
show_findings(study, agreement.confusions)

"""How the systems compare."""

from calibration.report.sections import leaderboard
from calibration.web.page import show_findings, study_page

study = study_page("Leaderboard")
show_findings(study, leaderboard.leaderboards, empty="Ratings need labels on pairs of responses from named systems.")

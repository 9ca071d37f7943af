"""How the systems compare."""

from calibration.report.contents import titled
from calibration.report.sections import leaderboard, pass_rates
from calibration.web.lead.page import show_findings, study_page

study = study_page("Leaderboard")
show_findings(
    study,
    lambda findings: [*leaderboard.leaderboards(findings), *titled("Pass rates", pass_rates.pass_rates(findings))],
    empty="Ratings need labels on pairs from named systems. Pass rates need a judge's labels and a pass mark.",
)

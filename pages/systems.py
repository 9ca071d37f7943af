"""How the systems compare."""

from calibration.analysis.findings import Findings
from calibration.report.contents import titled
from calibration.report.document import Block
from calibration.report.sections import leaderboard, pass_rates
from calibration.web.lead.shell.live import show_findings
from calibration.web.lead.shell.page import study_page


def systems(findings: Findings) -> list[Block]:
    return [
        *leaderboard.leaderboards(findings),
        *titled("By the reviewers", pass_rates.by_the_reviewers(findings)),
        *titled("Pass rates, by the judges", pass_rates.pass_rates(findings)),
    ]


show_findings(study_page("Systems"), systems, empty="The systems are compared here once their responses have labels.")

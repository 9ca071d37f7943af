"""Which system to ship, how quality moves, and how they all rank."""

from functools import partial

from calibration.analysis.findings import Findings
from calibration.report.contents import titled
from calibration.report.document import Block
from calibration.report.sections import leaderboard, pass_rates, trend
from calibration.web.lead.shell import address
from calibration.web.lead.shell.live import show_findings
from calibration.web.lead.shell.page import study_page
from calibration.web.lead.systems.release_view import release_view


def rankings(findings: Findings) -> list[Block]:
    return [
        *leaderboard.leaderboards(findings),
        *titled("By the reviewers", pass_rates.by_the_reviewers(findings)),
        *titled("Pass rates, by the judges", pass_rates.pass_rates(findings)),
    ]


study = study_page("Systems")
unlabelled = "The systems are ranked here once their responses have labels."
undated = (
    "Give the responses a date column, over two weeks or more, to see the failure rate on each pass or fail criterion."
)
address.tabs(
    {
        "Release": partial(release_view, study),
        "Over time": partial(show_findings, study, trend.in_full, empty=undated),
        "Rankings": partial(show_findings, study, rankings, empty=unlabelled),
    }
)

"""Shows what a change to how a study is read would do to its verdicts, and then makes it."""

from collections.abc import Callable

from calibration.analysis.findings import Findings
from calibration.domain.study import Study
from calibration.report.sections.changes import verdict_changes
from calibration.store.adjusting import adjust_study
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell import door
from calibration.web.lead.shell.long_work import with_progress
from calibration.web.lead.shell.page import done, show


def show_effect(study: StudyInfo, adjust: Callable[[Study], Study]) -> None:
    show(door.ask(study, lambda findings: verdict_changes(findings, Findings(adjust(findings.study)))))


def save(study: StudyInfo, adjust: Callable[[Study], Study], *news: str) -> None:
    with_progress("Saving", lambda db: bool(adjust_study(db, study.id, adjust)))
    done(*news)

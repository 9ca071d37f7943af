"""Shows what a change to how a study is read would do to its verdicts, and then makes it."""

from collections.abc import Callable

from calibration.analysis.findings import Findings
from calibration.report.sections.changes import verdict_changes
from calibration.store.adjusting import adjust_study
from calibration.store.studies import StudyInfo
from calibration.study import Study
from calibration.web.lead import door
from calibration.web.lead.long_work import with_progress
from calibration.web.lead.page import done, show


def show_effect(study: StudyInfo, adjust: Callable[[Study], Study]) -> None:
    show(door.ask(study, lambda findings: verdict_changes(findings, Findings(adjust(findings.study)))))


def save(study: StudyInfo, adjust: Callable[[Study], Study], *news: str) -> None:
    with_progress("Saving", lambda db: bool(adjust_study(db, study.id, adjust)))
    done(*news)

"""Starting a judge's run, and watching it."""

import streamlit as st

from calibration.analysis.findings import Findings
from calibration.judge.definition import Judge
from calibration.judge.plan import Options
from calibration.judge.run import Quote, prepare, quote, run_judge
from calibration.providers.lookup import provider_for
from calibration.report.document import Card, Text
from calibration.store import judge_runs
from calibration.store.database import Database
from calibration.store.studies import StudyInfo
from calibration.study import Rater
from calibration.web.lead.page import database, problems_shown, show
from calibration.web.server import worker


def is_running(version: Rater) -> bool:
    """Shows the state of the version's last run, and keeps showing it while it goes on."""
    with database() as db:
        progress = judge_runs.last_run(db, version.id) if version.id else None
    if progress and progress.ending:
        tone = "calibrated" if 0 < progress.done == progress.total else "unproven"
        show([Card(f"Last run: {progress.ending}", str(progress), tone)])
    elif progress:
        _watch(version)
    return bool(progress and not progress.ending)


@st.fragment(run_every=1)
def _watch(version: Rater) -> None:
    with database() as db:
        progress = judge_runs.last_run(db, version.id)
        if progress is None or progress.ending:
            st.rerun()
        st.progress(progress.done / max(progress.total, 1))
        show([Text(f"{progress} You can leave this page." if progress.total else "Starting.")])
        st.button("Stop the run", disabled=judge_runs.stop_asked(db, version.id), on_click=_stop, args=(version,))


def _stop(version: Rater) -> None:
    with database() as db:
        judge_runs.ask_to_stop(db, version.id)


def run_options() -> Options:
    with st.expander("Options"):
        first, second, third = st.columns(3)
        budget = first.number_input("Budget in dollars", 0.01, None, None, 1.0, placeholder="None")
        concurrency = second.number_input("Calls at once", 1, 64, Options.concurrency)
        repeats = third.number_input("Items to judge twice", 0, None, 0, 10, help="Shows if it agrees with itself.")
        reviewed_only = st.checkbox("Only the items that reviewers have labelled")
        batch = st.checkbox("Use Message Batches: half the price, done within a day")
    return Options(reviewed_only, repeats, 0, batch, budget, concurrency)


def run_button(study: StudyInfo, judge: Judge, options: Options, label: str) -> Rater | None:
    """Shows the cost. Returns the version once its run has been started."""
    expected = worker.ask(study, lambda findings: _quote(findings, judge, options))
    show([Card(str(expected), "")])
    if not (expected.calls or expected.in_batches) or not _has_key(judge) or not st.button(label, type="primary"):
        return None
    with st.spinner("Starting"):
        version = worker.run(lambda db: _prepare(db, study.id, judge))
    worker.start(lambda db: run_judge(db, study.id, version, options))
    return version


def _has_key(judge: Judge) -> bool:
    with problems_shown():
        provider_for(judge.model).check_credentials()
        return True
    return False


def _quote(findings: Findings, judge: Judge, options: Options) -> Quote:
    with database() as db:
        return quote(findings.study, judge, options, lambda version: judge_runs.submitted(db, version))


def _prepare(db: Database, study_id: int, judge: Judge) -> Rater:
    version = prepare(db, study_id, judge)
    if (last := judge_runs.last_run(db, version.id)) is None or last.ending:
        judge_runs.start_run(db, version.id, elsewhere=True)
    return version

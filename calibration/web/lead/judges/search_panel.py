"""Having the app search for a better judge, and proving what it finds."""

import streamlit as st

from calibration.domain.study import Rater
from calibration.judge.graders.kinds import grader_for
from calibration.judge.running.plan import Options
from calibration.judge.tuning.search import search
from calibration.judge.tuning.search_plan import plan_a_search
from calibration.judge.versions import changes, starting_point, under_study
from calibration.providers.lookup import provider_for
from calibration.providers.model_names import DEFAULT_MODEL
from calibration.report.document import Heading, Text
from calibration.report.sections import agreement
from calibration.report.sections import search as sections
from calibration.store.judges import runs
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.judges.run_panel import run_button, watch_runs
from calibration.web.lead.judges.version_panel import proof_panel
from calibration.web.lead.shell import door
from calibration.web.lead.shell.budget import budget_box, budget_of
from calibration.web.lead.shell.live import show_findings
from calibration.web.lead.shell.page import done, problems_shown, show

SEARCH = "Find a better judge"


def search_panel(study: StudyInfo, version: Rater, running: set[str]) -> None:
    if version.name in running:
        show([Text("Its progress is at the top of this page.")])
        return
    with door.database() as db:
        last = runs.last_run(db, version.id)
    if last and last.is_a_search:
        show(sections.outcome(last))
        if winner := door.ask(study, lambda findings: findings.study.raters.get(last.winner)):
            _towards_its_proof(study, version, winner)
        show([Heading("Search again", 3)])
    _offer(study, version)


def _offer(study: StudyInfo, version: Rater) -> None:
    own_model = version.definition.get("model", DEFAULT_MODEL)
    with st.container(horizontal=True):
        budget = budget_box(study)
        model = st.text_input("The model that revises it", own_model, key=f"searcher {own_model}", width=260).strip()
    plan = door.ask(study, lambda findings: plan_a_search(findings, version.name, budget, model))
    show_findings(study, lambda findings: sections.prospects(findings, plan))
    st.caption("It reads the reviewers' notes on tuning cases, and never sees a held-out one.")
    if st.button("Search", type="primary"):
        plan.check_the_budget()
        grader_for(plan.judge).check_ready()
        provider_for(plan.model).check_credentials()
        with door.database() as db:
            runs.start_run(db, version.id, is_a_search=True, elsewhere=True)
        door.submit_api_job(lambda db: search(db, study.id, plan))
        done()


def _towards_its_proof(study: StudyInfo, base: Rater, winner: Rater) -> None:
    judge = door.ask(study, lambda findings: under_study(findings.study, starting_point(winner)))
    before = starting_point(base) if base.fingerprint else judge.model_copy(update={"instructions": ""})
    st.code(changes(before, judge), "diff", wrap_lines=True)
    if watch_runs(study, [winner], key="below"):
        return
    with problems_shown():
        if run_button(study, judge, Options(reviewed_only=True, budget=budget_of(study)), "Run it on the rest"):
            done()
    proof_panel(study, winner)
    show_findings(study, lambda findings: agreement.verdicts(findings, findings.of_version(winner.name)))

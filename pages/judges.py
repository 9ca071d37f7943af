"""Defining a judge, trying it and running it."""

import shlex

import streamlit as st

from calibration.judge.definition import Judge
from calibration.judge.kinds import grader_for
from calibration.judge.quoting import trial_cost
from calibration.judge.run import prepare
from calibration.judge.versions import definition_of, version_of
from calibration.providers.call_cost import dollars
from calibration.report.document import Card, Heading, Text
from calibration.report.sections import agreement
from calibration.store.revisions import drop_revision, kept_revision
from calibration.study import Rater
from calibration.web.lead.ci_panel import ci_button
from calibration.web.lead.judge_draft import Draft, changes, current_draft, start_draft
from calibration.web.lead.judge_form import file_loader, judge_form
from calibration.web.lead.page import database, done, page_file, problems_shown, show, show_findings, study_page
from calibration.web.lead.proof_panel import proof_panel
from calibration.web.lead.run_panel import run_button, run_options, show_last_run, watch_runs
from calibration.web.lead.trial_panel import file_dialog, forget_trial, show_prompt, show_trial, start_trial
from calibration.web.server import worker

study = study_page("Judges")
rubric, stored = worker.ask(
    study,
    lambda f: (
        f.study.rubric,
        {r.name: r for r in reversed(list(f.study.raters.values())) if r.fingerprint and not r.settings.source},
    ),
)
with st.container():
    running = watch_runs(study, stored.values())


def edit(name: str | None) -> Draft:
    return start_draft(study, Draft(definition_of(stored[name]) if name else Judge(), name))


def chosen_draft() -> Draft:
    with database() as db:
        revision = kept_revision(db, study.id)
    draft = current_draft(study)
    if draft is None:
        draft = start_draft(study, Draft.of_revision(revision)) if revision else edit(next(iter(stored), None))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = [*stored, None]
        place = names.index(draft.base)
        key = f"from {draft.key}"
        base = st.selectbox("Start from", names, place, lambda name: name or "A new judge", key, width=400)
        if base != draft.base:
            edit(base)
            st.rerun()
        file_loader(study, draft, rubric)
        if revision and revision != draft.revision and st.button("Open the unsaved revision"):
            start_draft(study, Draft.of_revision(revision))
            st.rerun()
        if draft.revision and st.button("Discard this revision"):
            leave(draft, Draft(definition_of(stored[base]) if base else Judge(), base))
            done("Discarded.")
    return draft


def leave(draft: Draft, for_another: Draft) -> None:
    if draft.revision:
        with database() as db:
            drop_revision(db, draft.revision.id)
    start_draft(study, for_another)


def results(version: Rater) -> None:
    if version.name in running or not worker.ask(study, lambda findings: version.name in findings.judge_names):
        return
    show_findings(study, lambda f: agreement.verdicts(f, f.of_version(version.name)))
    proof_panel(study, version)
    st.session_state[f"diagnosed {study.id}"] = version.name
    with st.container(horizontal=True, vertical_alignment="center"):
        ci_button(study, version)
        st.page_link(page_file("diagnosis"), label="See where it disagrees", icon=":material/troubleshoot:")
        st.page_link(page_file("compare"), label="Set it beside another", icon=":material/compare_arrows:")


def a_function(draft: Draft, version: Rater) -> None:
    about = f"It is the function {draft.start.function}, which runs only from the command line:"
    show([Heading(version.name), Text(about)])
    st.code(f"calibration judge --study {shlex.quote(study.name)} --judge FILE", "bash")
    show_last_run(version)
    results(version)


def editor(draft: Draft) -> None:
    if draft.revision:
        show([Card("The model's reasons for this revision.", draft.revision.why)])
    judge = judge_form(study, draft, rubric).under(rubric)
    version = worker.ask(study, lambda findings: version_of(findings.study, judge))
    show([Card("Take care.", caution, "unproven") for caution in judge.cautions(study.systems)])
    show([Heading(version.name + ("" if version.id else " (new)"))])
    if draft.base and not version.id:
        changed = changes(definition_of(stored[draft.base]), judge)
        st.code(changed or "The rubric or the name differs.", "diff", wrap_lines=True)
    if version.tuned and not version.id:
        show([Text("It comes after the labels were seen, so its verdict will come from held-out cases, once proved.")])

    with st.container(horizontal=True, vertical_alignment="center"):
        if not version.id and st.button("Save without running"):
            leave(draft, Draft(judge, worker.run(lambda db: prepare(db, study.id, judge)).name))
            done("Saved.")
        if st.button("Judge file", icon=":material/download:"):
            file_dialog(study, judge)
        cost = worker.ask(study, lambda findings: trial_cost(findings.study, grader_for(judge)))
        priced = "" if cost is None else f", for about {dollars(cost)}".replace("$", r"\$")
        trying = st.button(f"Try it on five items{priced}", "try it")
        reading = st.toggle("Show the exact prompt")
    if reading:
        show_prompt(study, judge)
    if trying:
        start_trial(study, judge)
    trial_area = st.container()

    options = run_options(study, judge)
    if version.name in running:
        # Where the click was, as well as at the top.
        watch_runs(study, [version], key="below")
    else:
        show_last_run(version)
        with problems_shown():
            if started := run_button(study, judge, options, "Run the judge"):
                leave(draft, Draft(judge, started.name))
                forget_trial(study)
                done()
    results(version)
    # Last, since it may have to wait for the judge.
    with trial_area:
        show_trial(study, judge)


chosen = chosen_draft()
if chosen.base and chosen.start.kind == "function":
    a_function(chosen, stored[chosen.base])
else:
    editor(chosen)

"""Defining a judge, trying it and running it."""

import streamlit as st

from calibration.formats.toml_file import toml_text
from calibration.judge.definition import Judge
from calibration.judge.run import prepare
from calibration.judge.trial import exact_prompts, trial_calls, try_out
from calibration.judge.versions import definition_of, version_of
from calibration.report.document import Card, Heading, Text
from calibration.report.sections import agreement
from calibration.report.sections.trial import trial_blocks
from calibration.web.lead.judge_form import Draft, changes, current_draft, file_loader, judge_form, start_draft
from calibration.web.lead.page import done, download, page_file, problems_shown, show, show_findings, study_page
from calibration.web.lead.proof_panel import proof_panel
from calibration.web.lead.run_panel import is_running, run_button, run_options
from calibration.web.server import worker

study = study_page("Judges")
rubric, stored = worker.ask(
    study,
    lambda f: (
        f.study.rubric,
        {r.name: r for r in reversed(list(f.study.raters.values())) if r.fingerprint and not r.settings.source},
    ),
)


def edit(name: str | None) -> Draft:
    return start_draft(study, Draft(definition_of(stored[name]) if name else Judge(), name))


draft = current_draft(study) or edit(next(iter(stored), None))
with st.container(horizontal=True, vertical_alignment="bottom"):
    names = [*stored, None]
    base = st.selectbox(
        "Start from",
        names,
        names.index(draft.base),
        lambda name: name or "The default judge",
        f"from {draft.key}",
        width=400,
    )
    if base != draft.base:
        edit(base)
        st.rerun()
    file_loader(study, draft)

if draft.why:
    show([Card("Claude's reasons for this revision.", draft.why)])
judge = judge_form(study, draft).under(rubric)
version = worker.ask(study, lambda findings: version_of(findings.study, judge))
show([Card("Take care.", caution, "unproven") for caution in judge.cautions(study.systems)])

show([Heading(version.name + ("" if version.id else " (new)"))])
if draft.base and not version.id:
    st.code(
        changes(definition_of(stored[draft.base]), judge) or "The rubric or the name differs.", "diff", wrap_lines=True
    )
if version.tuned and not version.id:
    show([Text("It comes after the labels were seen, so its verdict will come from held-out cases when you prove it.")])
with st.container(horizontal=True, vertical_alignment="center"):
    if not version.id and st.button("Save without running"):
        start_draft(study, Draft(judge, worker.run(lambda db: prepare(db, study.id, judge)).name))
        done("Saved.")
    download("Judge file", toml_text(judge), study, "judge.toml")
    trying = st.button("Try it on five items")
    reading = st.toggle("Show the exact prompt")
if reading:
    st.code(worker.ask(study, lambda findings: exact_prompts(findings.study, judge)), None, wrap_lines=True)
if trying:
    with problems_shown(), st.spinner("Asking Claude"):
        calls = worker.ask(study, lambda findings: trial_calls(findings.study))
        show(trial_blocks(worker.start(lambda _: try_out(judge, calls)).result()))

if not is_running(version):
    if started := run_button(study, judge, run_options(), "Run the judge"):
        start_draft(study, Draft(judge, started.name))
        done()
    if worker.ask(study, lambda findings: version.name in findings.judge_names):
        show_findings(study, lambda f: agreement.verdicts(f, f.of_version(version.name)))
        proof_panel(study, version)
        st.session_state[f"diagnosed {study.id}"] = version.name
        with st.container(horizontal=True):
            st.page_link(page_file("diagnosis"), label="See where it disagrees", icon=":material/troubleshoot:")
            st.page_link(page_file("compare"), label="Set it beside another", icon=":material/compare_arrows:")

"""Why one judge disagrees with the reviewers, and what to do about it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from calibration.analysis.findings import Findings
from calibration.judge.plan import Options
from calibration.judge.versions import definition_of, version_of
from calibration.providers.catalog import DEFAULT_MODEL
from calibration.report.document import Block, Text
from calibration.report.render import export_files
from calibration.report.sections import agreement, diagnosis
from calibration.store.studies import study_by_id
from calibration.study import JUDGE, next_version
from calibration.tuning.improve import brief, revise_and_keep
from calibration.web.lead.ci_panel import ci_button
from calibration.web.lead.disagreement_list import disagreement_list
from calibration.web.lead.judge_draft import forget_draft
from calibration.web.lead.page import (
    chosen_criterion,
    database,
    done,
    download,
    page_file,
    problems_shown,
    show,
    show_findings,
    study_page,
)
from calibration.web.lead.proof_panel import proof_panel
from calibration.web.lead.run_panel import run_button, show_last_run, watch_runs
from calibration.web.lead.version_panel import cutoff_panel, refit_button, standing_panel
from calibration.web.server import worker

PROBED_ITEMS = 30

study = study_page("Diagnosis")
everyone = worker.ask(study, lambda findings: findings.most_in_need())
if not everyone:
    show([Text("No judge has labelled this study yet.")])
    st.stop()
key = f"diagnosed {study.id}"
with st.container(horizontal=True):
    # The order changes with the verdicts, so the choice is kept by name.
    names = list(dict.fromkeys(one.judge for one in everyone))
    if st.session_state.get(key) not in names:
        st.session_state[key] = names[0]
    name = st.session_state[key]
    st.session_state["judge box"] = name
    st.selectbox(
        "Judge",
        sorted(names),
        key="judge box",
        on_change=lambda: st.session_state.update({key: st.session_state["judge box"]}),
        width=400,
    )
    own = {one.criterion.name: one for one in everyone if one.judge == name}
    found = own[chosen_criterion(list(own)) or ""]
version, rubric = worker.ask(study, lambda findings: (findings.study.rater(name, JUDGE), findings.study.rubric))


def switch_to_latest() -> None:
    st.session_state[key] = worker.ask(study, lambda f: next_version(f.study.raters.values(), version.family)[0])


def tuning_cases() -> bytes:
    with database() as db:
        as_it_is_now = study_by_id(db, study.id)
    return worker.ask(as_it_is_now, lambda findings: export_files(findings, ".jsonl", tuning_only=True)[0].data)


show_findings(study, lambda f: [*agreement.verdicts(f, [found], why=False), *diagnosis.main_causes(f, found)])
proof_panel(study, version)
definition = definition_of(version) if version.fingerprint else None
can_be_revised = definition is None or definition.kind != "function"
with st.container(horizontal=True, vertical_alignment="bottom"):
    improving = False
    if can_be_revised:
        about = "One call to the model beside it, which sees tuning cases only. You review the change before any run."
        improving = st.button("Improve this judge", type="primary", icon=":material/auto_fix_high:", help=about)
        own_model = definition.model if definition else DEFAULT_MODEL
        reviser = st.text_input("With the model", own_model, key=f"reviser {own_model}", width=260).strip()
    refit_button(study, found, switch_to_latest)
    if definition is None or not can_be_revised:
        download("Tuning cases, to improve it yourself", tuning_cases, study, "tuning.jsonl")
    ci_button(study, version)
if improving:
    with problems_shown(), st.spinner("The model is reading the disagreements", show_time=True):
        asked = worker.ask(study, lambda findings: brief(findings, name, reviser))
        base = (version.settings.source or name) if definition else None
        worker.start(partial(revise_and_keep, study_id=study.id, asked=asked, base=base)).result()
        forget_draft(study)
        st.switch_page(page_file("judges"))


def bias_and_probes(findings: Findings) -> list[Block]:
    return [*diagnosis.biases(findings, [found]), *diagnosis.probes(findings, [found])]


def probe_runner() -> None:
    judge = definition.under(rubric) if definition else None
    runnable = worker.ask(study, lambda findings: version_of(findings.study, judge)) if judge else None
    if judge is None or runnable is None or runnable.name not in (name, version.settings.source):
        st.caption("Probes need a judge that the app can run under the present rubric.")
    elif judge.kind == "function":
        st.caption(f"To probe a function, run `calibration judge` with `--probe {PROBED_ITEMS}`.")
    elif not watch_runs(study, [runnable]):
        show_last_run(runnable)
        st.caption("Probes pad a response, dress it in Markdown or add confident words, and see if its label improves.")
        if run_button(study, judge, Options(reviewed_only=True, probes=PROBED_ITEMS), "Run the probes"):
            done()


def bias_tab() -> None:
    show_findings(study, bias_and_probes, empty="There are too few labelled cases to measure bias.")
    probe_runner()


def slices_tab() -> None:
    show_findings(study, lambda f: diagnosis.slices(f, found), empty="There are no categories or systems to set apart.")


views: dict[str, Callable[[], None]] = {}
if found.scores.gives_scores:
    views["Scores"] = lambda: cutoff_panel(study, found)
views["Disagreements"] = lambda: disagreement_list(study, name, found.criterion)
views["Slices"] = slices_tab
views["Bias"] = bias_tab
views["Figures"] = lambda: show([*agreement.confusion(found), agreement.CONFUSION_NOTE, *agreement.side_figures(found)])
views["This version"] = lambda: standing_panel(study, version)
for tab, view in zip(st.tabs(list(views), key="diagnosis", on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab:
            view()

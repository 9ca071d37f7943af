"""Why one judge disagrees with the reviewers, and what to do about it."""

import streamlit as st

from calibration.analysis.findings import Findings
from calibration.judge.improve import brief, revise
from calibration.judge.plan import Options
from calibration.judge.versions import definition_of, version_of
from calibration.report.document import Block, Text
from calibration.report.sections import agreement, diagnosis
from calibration.study import JUDGE
from calibration.web import worker
from calibration.web.disagreement_list import disagreement_list
from calibration.web.judge_form import Draft, start_draft
from calibration.web.page import chosen_criterion, done, page_file, problems_shown, show, show_findings, study_page
from calibration.web.proof_panel import proof_panel
from calibration.web.run_panel import is_running, run_button

PROBED_ITEMS = 30

study = study_page("Diagnosis")
everyone = worker.ask(study, lambda findings: findings.most_in_need())
if not everyone:
    show([Text("No judge has labelled this study yet.")])
    st.stop()
with st.container(horizontal=True):
    # The order changes with the verdicts, so the choice is kept by name.
    names = list(dict.fromkeys(one.judge for one in everyone))
    name = st.session_state.setdefault(key := f"diagnosed {study.id}", names[0])
    name = st.session_state[key] = st.selectbox(
        "Judge", sorted(names), sorted(names).index(name) if name in names else 0, width=400
    )
    own = {one.criterion.name: one for one in everyone if one.judge == name}
    found = own[chosen_criterion(list(own)) or ""]
version, rubric = worker.ask(study, lambda findings: (findings.study.rater(name, JUDGE), findings.study.rubric))

show_findings(study, lambda f: [*agreement.verdicts(f, [found], why=False), *diagnosis.main_causes(f, found)])
proof_panel(study, version)
improving = "One call to Claude, which sees tuning cases only. You review the change before anything is run."
if st.button("Improve this judge", type="primary", icon=":material/auto_fix_high:", help=improving):
    with problems_shown(), st.spinner("Claude is reading the disagreements"):
        asked = worker.ask(study, lambda findings: brief(findings, name))
        revised, why = worker.start(lambda _: revise(asked)).result()
        start_draft(study, Draft(revised, name if version.fingerprint else None, why))
        st.switch_page(page_file("judges"))


def bias_and_probes(findings: Findings) -> list[Block]:
    return [*diagnosis.biases(findings, [found]), *diagnosis.probes(findings, [found])]


def probe_runner() -> None:
    judge = definition_of(version).under(rubric) if version.fingerprint else None
    if judge is None or worker.ask(study, lambda f: version_of(f.study, judge).name) != name:
        st.caption("Probes need a judge that the app can run under the present rubric.")
    elif not is_running(version):
        st.caption("Probes pad a response, dress it in Markdown or add confident words, and see if its label improves.")
        if run_button(study, judge, Options(reviewed_only=True, probes=PROBED_ITEMS), "Run the probes"):
            done()


items, parts, bias, figures = st.tabs(
    ["Disagreements", "Slices", "Bias", "Figures"], key="diagnosis", on_change="rerun"
)
with next(tab for tab in (items, parts, bias, figures) if tab.open):
    if items.open:
        disagreement_list(study, name, found.criterion)
    elif parts.open:
        show_findings(
            study, lambda f: diagnosis.slices(f, found), empty="There are no categories or systems to set apart."
        )
    elif bias.open:
        show_findings(study, bias_and_probes, empty="There are too few labelled cases to measure bias.")
        probe_runner()
    else:
        show([*agreement.confusion(found), agreement.CONFUSION_NOTE, *agreement.side_figures(found)])

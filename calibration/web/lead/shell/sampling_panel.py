"""Asking the lead how the items of imported human labels were picked."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from calibration.analysis.findings import Findings
from calibration.analysis.sampling.strata import objection
from calibration.changes.imported_samples import AT_RANDOM, BY_HAND, with_sampling
from calibration.domain.sample_design import Stratifier
from calibration.report.document import Block, Card
from calibration.report.wording.sample_words import round_name, skew_evidence
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell import door
from calibration.web.lead.shell.adjusting import save, show_effect
from calibration.web.lead.shell.page import problems_shown, show

_UNKNOWN = "Not known"


@dataclass(frozen=True)
class SamplingQuestion:
    """`evidence` is empty unless the items cannot be a random sample. `answer` is the choice that stands."""

    round: int
    choices: dict[str, str | Stratifier | None]
    answer: str
    evidence: str

    @property
    def notice(self) -> list[Block]:
        if not self.evidence:
            return []
        effect = "Until you say, no judge is calibrated on them, since such a sample can flatter a judge by far."
        return [Card("How were the labelled items picked?", f"{self.evidence}. {effect}", "unproven")]


def sampling_questions(findings: Findings) -> list[SamplingQuestion]:
    """One for each imported round, where it matters or has been answered."""
    stratifiers = [
        Stratifier(judge=judge, criterion=name)
        for name, outcomes in findings.outcomes.items()
        for judge in outcomes.judges
        if not objection(outcomes, judge)
    ]
    questions = []
    for number in findings.study.imported_rounds:
        choices: dict[str, str | Stratifier | None] = {_UNKNOWN: None, "At random": AT_RANDOM}
        choices |= {f"By {one}": one for one in stratifiers}
        choices["By hand"] = BY_HAND
        answer = _UNKNOWN
        if design := findings.study.designs.get(number):
            answer = design.in_words[0].upper() + design.in_words[1:]
            choices.setdefault(answer, None)
        skew = next((by_round[number] for by_round in findings.skews.values() if number in by_round), None)
        if design or skew or findings.has_unlabelled_judgements:
            questions.append(SamplingQuestion(number, choices, answer, skew_evidence(skew) if skew else ""))
    return questions


def chosen_answer(question: SamplingQuestion, key: str) -> str:
    label = f"The items of {round_name(question.round)} were picked"
    about = (
        "Choose By hand for any other way, such as by the reviewers' own label. No weights can mend that, so those "
        "labels are set aside, and a fresh sample decides."
    )
    choices = list(question.choices)
    return st.selectbox(label, choices, choices.index(question.answer), key=key, help=about, width=520)


def sampling_panel(study: StudyInfo, *, pressing: bool) -> None:
    """Shows the questions that hold up a verdict or, if not `pressing`, the others, folded away."""
    questions = [one for one in door.ask(study, sampling_questions) if bool(one.evidence) == pressing]
    if not questions:
        return
    with st.container() if pressing else st.expander("How the imported labels' items were picked"):
        for question in questions:
            _ask(study, question)


def _ask(study: StudyInfo, question: SamplingQuestion) -> None:
    show(question.notice)
    key = f"sampled {study.id} {question.round} {question.answer}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        answer = chosen_answer(question, key)
        saving = st.button("Save", f"{key} save", type="primary", disabled=answer == question.answer)
    if answer == question.answer:
        return
    picked = question.choices[answer]
    answered = partial(with_sampling, picked=picked, rounds=[question.round])
    with problems_shown():
        if saving:
            save(study, answered, "Saved.", "The answer can be changed below the verdicts.")
        show_effect(study, answered)

"""Choosing a sample and opening it for review."""

from collections.abc import Callable

import streamlit as st

from calibration.errors import counted
from calibration.report import words
from calibration.report.document import Card, span
from calibration.review.population import AMONG
from calibration.review.sampling import GOOD_KAPPA, Outlook, Plan, available, draw, outlook
from calibration.store.rounds import open_round
from calibration.store.studies import StudyInfo
from calibration.web import worker
from calibration.web.giveaway import giveaway_notice
from calibration.web.page import problems_shown, show

_SUGGESTED_ITEMS = 300


def round_form(study: StudyInfo, opened: Callable[[int], None]) -> None:
    unlabelled = worker.ask(study, lambda findings: available(findings.study, "unlabelled"))
    choices = list(AMONG)
    among = st.selectbox("Draw from", choices, 0 if any(unlabelled.values()) else 1, format_func=AMONG.__getitem__)
    sizes = unlabelled if among == "unlabelled" else worker.ask(study, lambda f: available(f.study, among))
    if not (most := max(sizes.values(), default=0)):
        needs = "Items need a rubric (see Rubric) and responses' texts (see Add data); pairs need two to a case."
        return show([Card("There is nothing to draw from here.", needs)])
    first, second, third = st.columns(3)
    label = "Items" if len(sizes) == 1 else "Items of each kind"
    items = first.number_input(f"{label} (of {most:,})", 1, most, min(most, _SUGGESTED_ITEMS))
    reviewers = second.number_input("Reviewers for each item", 1, 20, 2)
    overlap = third.slider(
        "Share of items that get them all", 5, 100, 100, 5, "%d%%", help="The rest get one.", disabled=reviewers == 1
    )
    plan = Plan(items, reviewers, overlap / 100, among)
    show([_outlook_card(worker.ask(study, lambda findings: outlook(findings.study, plan, sizes)), study)])
    for fault in worker.ask(study, lambda findings: findings.study.rubric.faults())[:1]:
        show([Card("Reviewers will lack guidance.", f"On the Rubric page, {fault}.", "unproven")])
    giveaway_notice(study)
    if st.button("Open for review", type="primary"):
        with problems_shown():
            opened(worker.run(lambda db: open_round(db, study.id, lambda loaded: draw(loaded, plan))))
    return None


def _outlook_card(expected: Outlook, study: StudyInfo) -> Card:
    time = (
        f"{expected.hours:.1f} hours"
        if expected.hours >= 1.5
        else counted(max(round(expected.hours * 60), 1), "minute")
    )
    items = " and ".join(f"{number:,} {kind}" for kind, number in expected.items.items())
    enough = expected.interval is not None and expected.interval[0] > study.threshold
    proves = (
        "enough to show it calibrated"
        if enough
        else "too wide to show it calibrated, though a poor judge is still flagged"
    )
    return Card(
        f"{items}: {counted(expected.reviews, 'review')}, about {time} of work in all.",
        f"A judge whose true kappa is {words.line(GOOD_KAPPA)} can expect an interval of about "
        f"{span(expected.interval)}: {proves}. It is wider when one label is rare, or when errors share a case.",
    )

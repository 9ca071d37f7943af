"""The lead's own answers: on split items, on known-answer items, and on items reported as broken."""

from functools import partial

import streamlit as st

from calibration.analysis import item_lists
from calibration.errors import listed
from calibration.left_out_reasons import Reason
from calibration.report.document import Text
from calibration.store import lead_decisions
from calibration.store.database import writing
from calibration.web.lead.item_picker import lead_answers, pick_item, show_item
from calibration.web.lead.page import current_lead, database, done, show, study_page

study = study_page("Rulings")


def split_items() -> None:
    st.caption("A ruling changes no verdict and no agreement. It is the answer used for judges' examples.")
    settled = st.toggle("Show those already settled")
    among = partial(item_lists.split_items, settled=settled)
    if item := pick_item(
        study, among, "split", empty="There are no such items. Those whose texts were not imported are not listed."
    ):
        show_item(study, item)
        answers = lead_answers(study, item, "split")
        note = st.text_input("Why (optional)", key=f"why {item}")
        if st.button("Settle", f"settle {item}", type="primary", disabled=not answers):
            with database() as db:
                lead_decisions.add_ruling(db, study.id, item, current_lead().name, answers, note)
            done("Settled.")


def known_answers() -> None:
    st.caption(
        "About one item in eight that a reviewer gets is one of these, unannounced, until they have seen them all. "
        "They test the reviewers, and are left out of every other figure. Choose ones whose answer is beyond doubt."
    )
    marked = st.toggle("Show those already marked")
    among = item_lists.known_answers if marked else item_lists.known_answer_candidates
    if item := pick_item(study, among, "known", empty="There are no such items."):
        show_item(study, item)
        answers = lead_answers(study, item, "known")
        label = "Stop using it" if marked else "Use as a known answer"
        if st.button(label, f"mark {item}", type="primary", disabled=not (marked or answers)):
            with database() as db, writing(db):
                lead_decisions.add_ruling(db, study.id, item, current_lead().name, {} if marked else answers)
                lead_decisions.set_known_answer(db, study.id, item, known=not marked)
            done("Saved.")


def broken_items() -> None:
    with database() as db:
        flags = lead_decisions.flags(db, study.id)
    flagged = list(dict.fromkeys(flag["item"] for flag in flags))
    if item := pick_item(study, lambda _: flagged, "broken", empty="No reviewer has reported an item as broken."):
        reports = [flag for flag in flags if flag["item"] == item]
        show([Text(f"Reported by {listed(flag['reviewer'] for flag in reports)}.")])
        show_item(study, item)
        is_out = bool(reports[0]["left_out"])
        if st.button("Put it back" if is_out else "Leave it out", f"leave {item}", type="primary"):
            with database() as db:
                lead_decisions.leave_out(db, study.id, [item], None if is_out else Reason.BROKEN)
            done("It is back in the study." if is_out else "It is left out of review and of every figure.")


def set_aside_with_a_note() -> None:
    empty = "No reviewer has left a note with Skip or Does not apply."
    if item := pick_item(study, lambda f: f.selection.asides["item"].unique().tolist(), "asides", empty=empty):
        show_item(study, item)


VIEWS = {
    "Split items": split_items,
    "Known answers": known_answers,
    "Reported as broken": broken_items,
    "Skipped with a note": set_aside_with_a_note,
}
for tab, view in zip(st.tabs(list(VIEWS), key="rulings", on_change="rerun"), VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            view()

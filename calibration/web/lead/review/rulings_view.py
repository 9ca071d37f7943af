"""The lead's own answers: on split items, on known-answer items, and on items reported as broken."""

from functools import partial

import streamlit as st

from calibration.analysis.notes import item_lists
from calibration.analysis.notes.item_remarks import ruling_on
from calibration.domain.left_out_reasons import Reason
from calibration.report.document import Text
from calibration.store.database.connection import writing
from calibration.store.review import lead_decisions
from calibration.store.study.studies import StudyInfo
from calibration.support.errors import listed
from calibration.web.lead.review.alignment_view import guideline_buttons, take_out_its_example
from calibration.web.lead.shell import address, door
from calibration.web.lead.shell.item_picker import lead_answers, pick_item, show_item
from calibration.web.lead.shell.page import current_study, done, show


def rulings_view(study: StudyInfo) -> None:
    views = {
        "Split items": _split_items,
        "Known answers": _known_answers,
        "Reported as broken": _broken_items,
        "Skipped with a note": _set_aside_with_a_note,
    }
    address.tabs({name: partial(view, study) for name, view in views.items()}, "list")


def _split_items(study: StudyInfo) -> None:
    st.caption("A ruling changes no verdict and no agreement. It is the answer used for practice and judges' examples.")
    settled = st.toggle("Show those already settled")
    among = partial(item_lists.split_items, settled=settled)
    if item := pick_item(
        study, among, "split", empty="There are no such items. Those whose texts were not imported are not listed."
    ):
        show_item(study, item)
        answers = lead_answers(study, item, "split")
        ruling = door.ask(study, lambda findings: ruling_on(findings, item))
        note = st.text_input("Why (optional)", ruling.note, key=f"why {item}")
        with st.container(horizontal=True):
            if st.button("Settle", f"settle {item}", type="primary", disabled=not answers):
                _rule(study, item, answers, note)
                unsettled = door.ask(current_study(study), lambda findings: item_lists.still_split_on(findings, item))
                done(f"Saved, but it is still split on {listed(unsettled)}." if unsettled else "Settled.")
            if ruling.levels and st.button("Withdraw the ruling", f"withdraw {item}"):
                news = take_out_its_example(study, item)
                _rule(study, item, dict.fromkeys(ruling.levels, ""))
                done("The ruling is withdrawn, and the item is split again.", news)
        if ruling.levels:
            guideline_buttons(study, item)


def _rule(study: StudyInfo, item: str, levels: dict[str, str], note: str = "") -> None:
    with door.database() as db:
        lead_decisions.add_ruling(db, study.id, item, door.current_lead().name, levels, note)


def _known_answers(study: StudyInfo) -> None:
    st.caption(
        "About one item in eight that a reviewer gets is one of these, unannounced, until they have seen them all. "
        "They test the reviewers, and are left out of every other figure. Choose ones whose answer is beyond doubt."
    )
    marked = st.toggle("Show those already marked")
    among = item_lists.known_answers if marked else item_lists.known_answer_candidates
    if item := pick_item(study, among, "known", empty="There are no such items."):
        show_item(study, item)
        answers = lead_answers(study, item, "known")
        with st.container(horizontal=True):
            label = "Save this answer" if marked else "Use as a known answer"
            if st.button(label, f"mark {item}", type="primary", disabled=not answers):
                with door.database() as db, writing(db):
                    lead_decisions.add_ruling(db, study.id, item, door.current_lead().name, answers)
                    lead_decisions.set_known_answer(db, study.id, item, known=True)
                done("Saved.")
            if marked and st.button("Stop using it", f"unmark {item}"):
                with door.database() as db:
                    lead_decisions.set_known_answer(db, study.id, item, known=False)
                done("It is an ordinary item again.")


def _broken_items(study: StudyInfo) -> None:
    with door.database() as db:
        flags = lead_decisions.flags(db, study.id)
    left_out = door.ask(study, lambda f: list(f.study.items.index[f.study.items["left_out"] == Reason.BROKEN]))
    flagged = list(dict.fromkeys([*(flag["item"] for flag in flags), *left_out]))
    if item := pick_item(study, lambda _: flagged, "broken", empty="No reviewer has reported an item as broken."):
        reports = [flag for flag in flags if flag["item"] == item]
        reporters = listed(flag["reviewer"] for flag in reports)
        show([Text(f"Reported by {reporters}." if reports else "Whoever reported it has since answered it.")])
        show_item(study, item)
        is_out = item in left_out or any(flag["left_out"] for flag in reports)
        if st.button("Put it back" if is_out else "Leave it out", f"leave {item}", type="primary"):
            with door.database() as db:
                lead_decisions.leave_out(db, study.id, [item], None if is_out else Reason.BROKEN)
            done("It is back in the study." if is_out else "It is left out of review and of every figure.")
        if reports and not is_out and st.button("It is not broken", f"dismiss {item}"):
            with door.database() as db:
                lead_decisions.dismiss_flags(db, study.id, item)
            done("The report is dismissed.", "The item goes on to other reviewers.")


def _set_aside_with_a_note(study: StudyInfo) -> None:
    empty = "No reviewer has left a note with Skip or Does not apply."
    if item := pick_item(study, lambda f: f.selection.noted_asides["item"].unique().tolist(), "asides", empty=empty):
        show_item(study, item)

"""The names that are hidden inside responses."""

import streamlit as st

from calibration.domain.left_out_reasons import Reason
from calibration.importing.unseen_images import unseen_images_note
from calibration.report.document import NOTHING, Card, Heading, Table, Text
from calibration.review.blinding.masking import Masker, edits_for, masker_for
from calibration.store.review.lead_decisions import leave_out
from calibration.store.study.studies import StudyInfo, update_study
from calibration.support.errors import counted
from calibration.web.lead.shell import door
from calibration.web.lead.shell.mask_warning import giveaway_notice, mask_audit
from calibration.web.lead.shell.page import done, lines_of, show

MOST_SHOWN = 200


def blinding_view(study: StudyInfo) -> None:
    st.caption(
        "Where a response names its own model or maker, reviewers and judges see \\[name] instead. The stored text is "
        "unchanged, and a name that the prompt or context mentions is hidden only in an introduction."
    )
    giveaway_notice(study, on_blinding_page=True)
    if unseen := door.ask(study, lambda findings: unseen_images_note(findings.study)):
        show([Card("", unseen, "unproven")])
    if left_out := door.ask(study, lambda f: list(f.study.items.index[f.study.items["left_out"] == Reason.MASKS])):
        show([Text(f"Left out because of their masks: {counted(len(left_out), 'item')}.")])
        if st.button("Put them back"):
            with door.database() as db:
                leave_out(db, study.id, left_out, None)
            done("They are back.")

    masker = masker_for(study.systems, study.masks)
    with st.form(f"names {study.id}", border=False):
        left, right = st.columns(2)
        always = left.text_area("Masked wherever they stand", "\n".join(masker.always), 220)
        introduced = right.text_area("Masked where a response uses them of itself", "\n".join(masker.introduced), 220)
        if st.form_submit_button("Save the lists"):
            wanted = Masker(tuple(lines_of(always)), tuple(lines_of(introduced)))
            with door.database() as db:
                update_study(db, study.id, masks=edits_for(study.systems, wanted))
            done("Saved.")

    found = mask_audit(study)
    masked = found.responses
    if found.unmasked:
        why = "The prompt mentions the name, or it reads as an ordinary word. Check that these give nothing away."
        title = Heading(f"Still showing their system's name: {counted(len(found.unmasked), 'response')}", 3)
        show([title, Text(why, quiet=True), Table(["System", "As shown"], found.unmasked[:MOST_SHOWN])])
    rows = [[response.system or NOTHING, response.written, response.shown] for response in masked[:MOST_SHOWN]]
    show([Heading(f"Masked: {counted(len(masked), 'response')}", 3)])
    if rows:
        show([Table(["System", "As written", "As shown"], rows)])
    if len(masked) > MOST_SHOWN:
        st.caption(f"These are the first {MOST_SHOWN}.")

"""The warning that masks would give one system away."""

import streamlit as st

from calibration.domain.left_out_reasons import Reason
from calibration.report.document import Card
from calibration.review.blinding.mask_audit import MaskAudit, audit
from calibration.store.review.lead_decisions import leave_out
from calibration.store.study.studies import StudyInfo
from calibration.support.errors import counted
from calibration.web.lead.shell import door
from calibration.web.lead.shell.page import done, show


def mask_audit(study: StudyInfo) -> MaskAudit:
    return door.ask(study, lambda findings: audit(findings.study))


def giveaway_notice(study: StudyInfo, *, on_blinding_page: bool = False) -> None:
    found = mask_audit(study)
    if found.unmasked and not on_blinding_page:
        title = f"Their own system's name still shows in {counted(len(found.unmasked), 'response')}."
        show([Card(title, "Blinding, on the Data page, lists them.", "unproven")])
    if items := found.telling_items:
        why = "Nearly every masked name is in its responses, so a reviewer who sees [name] can tell who wrote it."
        show([Card(f"The masks would give {found.given_away} away on {counted(len(items), 'item')}.", why, "unproven")])
        if st.button("Leave those items out"):
            with door.database() as db:
                leave_out(db, study.id, items, Reason.MASKS)
            done(f"Left out {counted(len(items), 'item')}.", "Blinding, on the Data page, can put them back.")

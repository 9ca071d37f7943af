"""How well the reviewers agree, and how each is doing."""

import streamlit as st

from calibration.report.sections import reviewers
from calibration.store.review.lead_decisions import set_excluded
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell import address, door
from calibration.web.lead.shell.live import show_findings
from calibration.web.lead.shell.page import done


def reviewers_view(study: StudyInfo) -> None:
    show_findings(study, reviewers.summary, empty="There are no labels yet.")
    if criteria := door.ask(study, lambda findings: list(findings.outcomes)):
        criterion = address.chosen("Criterion", "criterion", criteria)
        show_findings(study, lambda f: [*reviewers.each_one(f, criterion), *reviewers.each_two(f, criterion)])

    if people := door.ask(study, lambda findings: findings.people):
        st.subheader("Exclude a reviewer", anchor=False)
        st.caption("Their labels are kept but stop counting, their items go to others, and the report says so.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("Reviewer", sorted(people), index=None, width=400)
            excluded = name is not None and people[name].excluded
            if st.button("Count them again" if excluded else "Exclude", disabled=name is None) and name:
                with door.database() as db:
                    set_excluded(db, study.id, name, excluded=not excluded)
                done(f"{name} counts again." if excluded else f"{name} is excluded.")

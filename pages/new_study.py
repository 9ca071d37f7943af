"""From a file to invite links, in four steps."""

import streamlit as st

from calibration.report.document import Card
from calibration.web.lead.invite_form import invite_form
from calibration.web.lead.page import choose_study, chosen_study, current_lead, done, page_file, show
from calibration.web.lead.round_form import round_form
from calibration.web.lead.rubric_form import rubric_form
from calibration.web.lead.upload_form import upload_form
from calibration.web.server.address import review_path

STEPS = ("Upload", "Rubric", "Sample", "Invite")

lead = current_lead()
study = chosen_study()
study_id, step = st.session_state.get("setting up", (None, 0))
step = step if study and study.id == study_id else 0


def advance(study_id: int, news: list[str]) -> None:
    choose_study(study_id)
    st.session_state["setting up"] = study_id, step + 1
    done(*news)


st.title("New study", anchor=False)
st.markdown(" → ".join(f"**{n + 1}. {s}**" if n == step else f":gray[{n + 1}. {s}]" for n, s in enumerate(STEPS)))
show(st.session_state.pop("news", []))

if study is None or step == 0:
    upload_form(None, advance)
elif step == 1:
    st.page_link(
        page_file("verdicts"), label="Have all your labels already? Go to the results.", icon=":material/east:"
    )
    rubric_form(study, "Use this rubric", lambda notes: advance(study_id, notes), for_reviewers=True)
elif step == 2:
    round_form(study, lambda _: advance(study_id, []))
else:
    show([Card("The study is open for review.", "Each reviewer needs a link of their own.", "calibrated")])
    invite_form(study.id)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.link_button("Review it yourself", review_path(study.id, lead.id))
        st.page_link(page_file("overview"), label="Go to the study", icon=":material/east:")
        if st.button("Start another study", type="tertiary"):
            del st.session_state["setting up"]
            done()

"""The lead's menu."""

import streamlit as st

from calibration.report.html import stylesheet
from calibration.store.studies import all_studies
from calibration.web.lead.page import choose_study, chosen_study, current_lead, database, page_file, problems_shown

MENU = {
    "Study": [
        ("overview", "Overview", "home"),
        ("add_data", "Add data", "upload_file"),
        ("rubric", "Rubric", "checklist"),
        ("blinding", "Blinding", "visibility_off"),
        ("team", "Team", "group"),
        ("judges", "Judges", "smart_toy"),
        ("rulings", "Rulings", "gavel"),
    ],
    "Results": [
        ("verdicts", "Calibration", "verified"),
        ("diagnosis", "Diagnosis", "troubleshoot"),
        ("compare", "Compare", "compare_arrows"),
        ("reviewers", "Reviewers", "how_to_reg"),
        ("leaderboard", "Leaderboard", "leaderboard"),
        ("golden", "Golden cases", "workspace_premium"),
        ("downloads", "Downloads", "download"),
    ],
}
_PAGE_STYLE = '[data-testid="stMainBlockContainer"] { max-width: 78rem; padding-top: 3.5rem; }'


def lead_app() -> None:
    st.set_page_config(layout="wide", page_icon="🎯")
    current_lead()
    st.html(f"<style>{stylesheet()}{_PAGE_STYLE}</style>")
    pages = {
        section: [st.Page(page_file(name), title=title, icon=f":material/{icon}:") for name, title, icon in entries]
        for section, entries in MENU.items()
    }
    new_study = st.Page(page_file("new_study"), title="New study", icon=":material/add:")
    page = st.navigation([*(entry for entries in pages.values() for entry in entries), new_study], position="hidden")
    if page is not new_study:
        st.session_state.pop("setting up", None)
    with st.sidebar:
        _study_chooser()
        st.page_link(new_study, width="stretch")
        for section, entries in pages.items():
            with st.container(gap="xsmall"):
                st.caption(section)
                for entry in entries:
                    st.page_link(entry, width="stretch")
    with problems_shown():
        page.run()


def _study_chooser() -> None:
    with database() as db:
        names = {other.id: other.name for other in all_studies(db)}
    if not names:
        return
    study = chosen_study()
    if study:
        choose_study(study.id)
        st.query_params["study"] = str(study.id)
    st.session_state["chooser"] = study.id if study else None
    st.selectbox(
        "Study",
        list(names),
        format_func=names.__getitem__,
        key="chooser",
        on_change=lambda: choose_study(st.session_state["chooser"]),
    )

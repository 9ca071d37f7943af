"""More systems, cases or labels for a study."""

import streamlit as st

from calibration.web.lead.import_history import import_history
from calibration.web.lead.page import done, study_page
from calibration.web.lead.upload_form import upload_form

study = study_page("Add data")
st.caption("Add systems, cases or labels. New responses reach reviewers in the next round, which Overview opens.")
upload_form(study, lambda _, account: done(*account))
import_history(study)

"""The server: `streamlit run app.py`, or `calibration serve`."""

import streamlit as st
from starlette.middleware import Middleware

from calibration.web.access import Guard
from calibration.web.lifespan import lifespan
from calibration.web.navigation import lead_app
from calibration.web.routes import routes

# A callable, not a script path: with a path, Streamlit would run the files in pages/ on their own.
app = st.App(lead_app, routes=routes(), middleware=[Middleware(Guard)], lifespan=lifespan)

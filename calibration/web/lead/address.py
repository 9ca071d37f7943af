"""Choices that are kept in the page's address, so that a reload or a shared link shows the same."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from calibration.web.lead.page import problems_shown


def _from_the_address(name: str, options: Sequence[str], default: str) -> str:
    """Makes the widget agree with the address. Returns the widget's key."""
    wanted = st.query_params.get(name)
    key = f"in the address {name}"
    st.session_state[key] = wanted if wanted in options else default
    return key


def _to_the_address(name: str) -> None:
    st.query_params[name] = st.session_state[f"in the address {name}"]


def chosen(label: str, name: str, options: Sequence[str], default: str | None = None, *, width: int = 340) -> str:
    """Asks only when there is a choice. It is noted at once, so that a new default never moves it."""
    key = _from_the_address(name, options, default or options[0])
    if len(options) > 1:
        st.selectbox(label, options, key=key, on_change=_to_the_address, args=(name,), width=width)
    if name not in st.query_params:
        _to_the_address(name)
    return str(st.session_state[key])


def typed(label: str, name: str, *, width: int = 400) -> str:
    key = f"in the address {name}"
    st.session_state[key] = st.query_params.get(name, "")
    return st.text_input(label, key=key, on_change=_to_the_address, args=(name,), width=width)


def tabs(views: Mapping[str, Callable[[], None]], name: str = "tab") -> None:
    """Draws only the open one. The labels must be the app's own words, since they are read as Markdown."""
    labels = list(views)
    key = _from_the_address(name, labels, labels[0])
    opened = st.session_state[key]
    if len(labels) == 1:
        # So that a tab that appears later does not take its place.
        st.query_params[name] = opened
    drawn = st.tabs(labels, key=key, on_change=_to_the_address, args=(name,)) if len(labels) > 1 else [st.container()]
    with drawn[labels.index(opened)], problems_shown():
        views[opened]()


def several(label: str, name: str, options: Sequence[str], placeholder: str) -> list[str]:
    key = f"in the address {name}"
    st.session_state[key] = [one for one in st.query_params.get_all(name) if one in options]
    return st.multiselect(
        label, options, key=key, on_change=_to_the_address, args=(name,), placeholder=placeholder, width=500
    )

"""The cards of the upload form that say what each column holds."""

import streamlit as st

from calibration.domain.study import HUMAN, JUDGE
from calibration.importing.columns.plan import IGNORED, ROLES, SYSTEM, Column, ColumnPlan
from calibration.importing.columns.suggesting import with_inner_field
from calibration.report.document import Card, Heading, Text
from calibration.support.errors import counted, quote
from calibration.web.lead.data.upload_jobs import SuggestedPlan
from calibration.web.lead.shell.page import show
from calibration.web.lead.shell.remedy_words import with_controls

_MOST_COLUMNS_SHOWN = 60
_MORE_COLUMNS = "More columns, and fields inside a column"


def chosen_columns(guess: SuggestedPlan, file_id: str) -> ColumnPlan | None:
    """The plan as corrected, or None while a doubt about it stands."""
    columns = list(guess.samples)
    fields = guess.fields
    if not columns:
        return guess.plan
    show([Heading(f"{guess.name}: {counted(guess.rows, 'row')}", 3)])
    cards = st.container(horizontal=True)
    added = st.multiselect(
        _MORE_COLUMNS,
        [*columns[_MOST_COLUMNS_SHOWN:], *(path for path in fields if path not in columns)],
        placeholder="inputs.question, or score,value for the first that is filled",
        accept_new_options=True,
        key=f"more columns {file_id}",
        width=526,
    )
    shown = dict.fromkeys([*columns[:_MOST_COLUMNS_SHOWN], *added])
    samples = {path: field.sample for path, field in fields.items()} | guess.samples
    plan = guess.plan
    for path in (path for path in added if path not in columns):
        plan = with_inner_field(plan, path, fields[path].column if path in fields else None)
    suggested = {name: Column(name, IGNORED) for name in [*columns, *added]} | {one.name: one for one in plan.columns}
    with cards:
        chosen = [
            _card(column, samples.get(name), number, file_id) if name in shown else column
            for number, (name, column) in enumerate(suggested.items(), 1)
        ]
    # Columns of systems are only a guess, but the cards show it.
    doubts = [doubt.note for doubt in guess.plan.doubts if doubt.role != SYSTEM]
    if doubts and not added and chosen == list(suggested.values()):
        show([Card("Check the columns.", with_controls(doubt), "unproven") for doubt in doubts])
        if not st.checkbox("They are right as shown", key=f"sure {file_id}"):
            return None
    return plan.as_chosen(chosen)


def _card(likely: Column, sample: str | None, number: int, file_id: str) -> Column:
    names = list(ROLES)
    key = f"{file_id} {likely.name}"
    with st.container(border=True, width=255, gap="xxsmall"):
        show([Card(likely.name, "", "plain")])
        if sample is not None:
            show([Text(quote(sample, 26), quiet=True)])
        role = st.selectbox(
            f"Column {number} holds",
            names,
            names.index(likely.role),
            ROLES.__getitem__,
            key=f"role {key} {likely.role}",
            label_visibility="collapsed",
        )
        if role not in (HUMAN, JUDGE):
            return Column(likely.name, role)
        rater = _typed(f"Rater of column {number}", "As headed", f"rater {key}")
        criterion = _typed(f"Criterion of column {number}", "As headed", f"criterion {key}")
    return Column(likely.name, role, rater, criterion)


def _typed(label: str, placeholder: str, key: str) -> str:
    return st.text_input(label, placeholder=placeholder, key=key).strip()

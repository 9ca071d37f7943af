"""The cards of the upload form that say what each column holds."""

from typing import NamedTuple

import streamlit as st

from calibration.errors import InputError, counted, quote
from calibration.formats.any_file import read_grid
from calibration.formats.column_names import field_named
from calibration.formats.column_roles import IGNORED, ROLES, SYSTEM
from calibration.formats.json_paths import Field, fields_of
from calibration.formats.reading import Reading, Source
from calibration.report.document import Card, Heading, Text
from calibration.study import HUMAN, JUDGE
from calibration.web.lead.page import show
from calibration.web.lead.remedy_words import with_controls
from calibration.web.lead.upload_jobs import Guess

_MOST_COLUMNS_SHOWN = 60
_MORE_COLUMNS = "More columns, and fields inside a column"


class _Choice(NamedTuple):
    """`column` is as `layout_of` takes it, so it may also name a rater and a criterion."""

    column: str
    role: str


def fields_to_offer(source: Source, guess: Guess, reading: Reading) -> dict[str, Field]:
    """For a worker. A file is read again only if it has JSON in its cells."""
    if any(sample.lstrip().startswith(("{", "[")) for sample in guess.samples.values()):
        return fields_of(read_grid(source, reading))
    return {}


def chosen_columns(guess: Guess, fields: dict[str, Field], file_id: str) -> dict[str, str] | None:
    """The roles as corrected, or None while a doubt about them stands."""
    show([Heading(f"{guess.name}: {counted(guess.rows, 'row')}", 3)])
    columns = list(guess.roles)
    cards = st.container(horizontal=True)
    added = st.multiselect(
        _MORE_COLUMNS,
        [*columns[_MOST_COLUMNS_SHOWN:], *(path for path in fields if path not in guess.roles)],
        placeholder="inputs.question, or score,value for the first that is filled",
        accept_new_options=True,
        key=f"more columns {file_id}",
        width=526,
    )
    shown = dict.fromkeys([*columns[:_MOST_COLUMNS_SHOWN], *added])
    samples = {path: field.sample for path, field in fields.items()} | guess.samples
    numbers = {column: number for number, column in enumerate(dict.fromkeys([*columns, *added]), 1)}
    roles = {}
    with cards:
        for column, role in _likely_roles(guess, fields, added).items():
            choice = _Choice(column, role)
            if column in shown:
                choice = _card(choice, samples.get(column), numbers[column], file_id)
            roles[choice.column] = choice.role
    if guess.doubts and roles == guess.roles:
        show([Card("Check the columns.", with_controls(doubt), "unproven") for doubt in guess.doubts])
        return roles if st.checkbox("They are right as shown", key=f"sure {file_id}") else None
    return roles


def _likely_roles(guess: Guess, fields: dict[str, Field], added: list[str]) -> dict[str, str]:
    """A field that is picked stands in for the column that it is inside."""
    roles = dict(guess.roles)
    for path in added:
        if path in roles:
            continue
        role = IGNORED
        if path in fields:
            role = roles[fields[path].column]
            roles[fields[path].column] = IGNORED
        by_name = field_named(path.rpartition(".")[2])
        if role in (IGNORED, SYSTEM) and by_name and by_name not in roles.values():
            role = by_name
        roles[path] = role
    return roles


def _card(likely: _Choice, sample: str | None, number: int, file_id: str) -> _Choice:
    names = list(ROLES)
    key = f"{file_id} {likely.column}"
    with st.container(border=True, width=255, gap="xxsmall"):
        show([Card(likely.column, "", "plain")])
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
            return _Choice(likely.column, role)
        rater = _typed(f"Rater of column {number}", "As headed", f"rater {key}")
        criterion = _typed(f"Criterion of column {number}", "As headed", f"criterion {key}")
    if ":" in criterion:
        raise InputError(f"The criterion {quote(criterion)} has a colon. Name it in a column of criteria instead.")
    if rater or criterion:
        return _Choice(f"{likely.column}={rater}:{criterion}", role)
    return _Choice(likely.column, role)


def _typed(label: str, placeholder: str, key: str) -> str:
    return st.text_input(label, placeholder=placeholder, key=key).strip()

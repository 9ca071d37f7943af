"""Uploading files, checking how they are read, and importing them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath
from typing import Any, TypeVar

import streamlit as st

from calibration.analysis.adjustments import Adjustments
from calibration.errors import InputError, counted, quote
from calibration.formats.any_file import KINDS
from calibration.formats.column_roles import ROLES
from calibration.formats.reading import Reading, Source
from calibration.formats.toml_file import read_rubric
from calibration.report.document import Card, Heading, Text
from calibration.store.database import Database
from calibration.store.label_history import OldLabels
from calibration.store.studies import StudyInfo
from calibration.web.lead.page import current_lead, lines_of, show
from calibration.web.lead.remedy_words import with_controls
from calibration.web.lead.sampling_panel import chosen_answer
from calibration.web.lead.upload_jobs import Guess, Preview, Upload, guesses
from calibration.web.server import worker

Result = TypeVar("Result")
_OLD_LABELS: dict[str, OldLabels] = {"Ask if in doubt": None, "Keep the newer": "keep", "Restore the file's": "restore"}
_MOST_COLUMNS_SHOWN = 60


def upload_form(study: StudyInfo | None, imported: Callable[[int, list[str]], None]) -> None:
    """Makes a study, or adds to `study`. `imported` gets its id and the account of the import."""
    files = st.file_uploader(
        "Responses, labels or both, as you have them. A rubric file (.toml) may come too.",
        [*KINDS, "toml"],
        accept_multiple_files=True,
        key=f"upload {study and study.id} {st.session_state.get('uploads', 0)}",
    )
    tables = [file for file in files if not file.name.lower().endswith(".toml")]
    if not tables:
        st.caption(
            "A row for each label, a column for each rater, or a column for each system. "
            "Files from Label Studio, promptfoo, Inspect and Arena are recognised."
        )
        st.session_state.pop("upload memory", None)
        return
    columns_area = st.container()
    options_area = st.expander("More options")
    try:
        with options_area:
            old_labels = _OLD_LABELS[st.selectbox("Older labels", list(_OLD_LABELS))] if study else None
            rubrics = [read_rubric(Source(file.name, file.getvalue())) for file in files if file not in tables]
            reading = Reading(rubric=rubrics[-1] if rubrics else None, **_options())
            label = "Lowest passing score, for judges that give scores"
            adjustments = Adjustments(
                cutoff=st.number_input(label, value=None, format="%g", placeholder="Fitted", width=350)
            )
        sources = [Source(file.name, file.getvalue()) for file in tables]
        ids = [file.file_id for file in tables]
        guessed = _remembered("guess", (ids, reading), lambda _: guesses(sources, reading))
        with columns_area:
            roles = [_columns(guess, id_) for guess, id_ in zip(guessed, ids, strict=True)]
        if None in roles:
            return
        upload = Upload(sources, reading, [chosen or {} for chosen in roles], old_labels, adjustments)
        study_id = study.id if study else None
        inputs = (ids, reading, roles, study_id, study and study.reshaped, old_labels, adjustments)
        preview = _remembered("preview", inputs, lambda db: upload.preview(db, study_id))
        show(preview.blocks)
        answered = replace(upload, adjustments=_with_answers(adjustments, preview, str(ids)))
        name = study.name if study else st.text_input("Name of the study", PurePath(tables[0].name).stem, width=500)
        if st.button("Add to this study" if study else "Create the study", type="primary"):
            person = current_lead().name
            with st.spinner("Importing"):
                result = worker.run(lambda db: answered.store(db, name, person, new=study_id is None))
            st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
            imported(*result)
    except InputError as error:
        show([Card("Nothing was imported.", with_controls(error), "below")])


def _with_answers(adjustments: Adjustments, preview: Preview, key: str) -> Adjustments:
    if preview.adds_a_tuned_judge:
        untuned = st.checkbox("These judges were made without this study's labels", key=f"untuned {key}")
        adjustments = replace(adjustments, untuned=untuned)
    if question := preview.question:
        show(question.notice)
        adjustments = replace(adjustments, sampled_by=question.choices[chosen_answer(question, f"sampled {key}")])
    return adjustments


def _remembered(name: str, inputs: object, job: Callable[[Database], Result]) -> Result:
    """The page runs again on every click, and a large file is slow to read."""
    memory: dict[str, tuple[object, Result]] = st.session_state.setdefault("upload memory", {})
    if name in memory:
        earlier_inputs, result = memory[name]
        if earlier_inputs == inputs:
            return result
    with st.spinner("Reading"):
        result = worker.run(job)
    memory[name] = (inputs, result)
    return result


def _options() -> dict[str, Any]:
    first, second = st.columns(2)
    sheet = first.text_input("Sheet of the workbook")
    encoding = second.text_input("Encoding", placeholder="cp1251")
    first, second = st.columns(2)
    spellings = first.text_area("What labels mean, one on each line", placeholder="0=a\n1=b").splitlines()
    judges = lines_of(second.text_area("Raters that are judges, one on each line"))
    values = [line.rpartition("=") for line in spellings if line.strip()]
    for _, sign, meaning in values:
        if not sign:
            raise InputError(f"{quote(meaning)} needs an equals sign between the label and its meaning.")
    return {
        "sheet": sheet.strip() or None,
        "encoding": encoding.strip() or None,
        "values": {old.strip(): new.strip() for old, _, new in values},
        "judge_raters": judges,
    }


def _columns(guess: Guess, file_id: str) -> dict[str, str] | None:
    """The roles as corrected, or None while a doubt about them stands."""
    show([Heading(f"{guess.name}: {counted(guess.rows, 'row')}", 3)])
    roles = dict(guess.roles)
    names = list(ROLES)
    with st.container(horizontal=True):
        for number, column in enumerate(list(roles)[:_MOST_COLUMNS_SHOWN], 1):
            with st.container(border=True, width=255, gap="xxsmall"):
                show([Card(column, "", "plain"), Text(quote(guess.samples[column], 26), quiet=True)])
                roles[column] = st.selectbox(
                    f"Column {number} holds",
                    names,
                    names.index(roles[column]),
                    ROLES.__getitem__,
                    key=f"role {file_id} {column} {roles[column]}",
                    label_visibility="collapsed",
                )
    if guess.doubts and roles == guess.roles:
        show([Card("Check the columns.", with_controls(doubt), "unproven") for doubt in guess.doubts])
        return roles if st.checkbox("They are right as shown", key=f"sure {file_id}") else None
    return roles

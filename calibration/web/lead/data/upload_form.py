"""Uploading files, checking how they are read, and importing them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath
from typing import TypeVar

import streamlit as st

from calibration.changes.adjustments import Adjustments
from calibration.changes.importing import NewStudy
from calibration.changes.label_history import OldLabels
from calibration.formats.any_file import KINDS
from calibration.formats.source import ReadOptions, Source
from calibration.formats.toml_file import read_rubric
from calibration.report.document import Card
from calibration.store.database.connection import Database
from calibration.store.study.studies import StudyInfo
from calibration.support.errors import InputError
from calibration.web.lead.data.upload_columns import chosen_columns, fields_to_offer
from calibration.web.lead.data.upload_jobs import Preview, Upload, suggested_plans
from calibration.web.lead.data.upload_options import more_options, offer_answers
from calibration.web.lead.shell import door
from calibration.web.lead.shell.long_work import with_progress
from calibration.web.lead.shell.page import show
from calibration.web.lead.shell.remedy_words import with_controls
from calibration.web.lead.shell.sampling_panel import chosen_answer

Result = TypeVar("Result")
_OLD_LABELS: dict[str, OldLabels] = {"Ask if in doubt": None, "Keep the newer": "keep", "Restore the file's": "restore"}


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
        door.expect_an_import()
        st.caption(
            "A row for each label, a column for each rater, or a column for each system. "
            "Files from Label Studio, Prodigy, promptfoo, Inspect, Ragas, DeepEval, Arena, FastChat and AlpacaEval "
            "are recognised."
        )
        st.session_state.pop("upload memory", None)
        return
    columns_area = st.container()
    options_area = st.expander("More options")
    try:
        with options_area:
            old_labels = _OLD_LABELS[st.selectbox("Older labels", list(_OLD_LABELS))] if study else None
            rubrics = [read_rubric(Source(file.name, file.getvalue())) for file in files if file not in tables]
            options = ReadOptions(rubric=rubrics[-1] if rubrics else None, **more_options())
            label = "Lowest passing score, for judges that give scores"
            adjustments = Adjustments(
                cutoff=st.number_input(label, value=None, format="%g", placeholder="Fitted", width=350)
            )
        sources = [Source(file.name, file.getvalue()) for file in tables]
        ids = [file.file_id for file in tables]
        study_id = study.id if study else None
        guessed = _remembered("guess", (ids, options), lambda db: suggested_plans(db, study_id, sources, options))
        fields = _remembered(
            "fields",
            (ids, options),
            lambda _: [fields_to_offer(source, guess, options) for source, guess in zip(sources, guessed, strict=True)],
        )
        with columns_area:
            plans = [chosen_columns(*file) for file in zip(guessed, fields, ids, strict=True)]
        if None in plans:
            return
        upload = Upload(sources, options, [plan for plan in plans if plan], old_labels, adjustments)
        inputs = (ids, options, plans, study_id, study and study.reshaped, old_labels, adjustments)
        preview = _remembered("preview", inputs, lambda db: upload.preview(db, study_id))
        show(preview.account)
        offer_answers(preview.remedies)
        show(preview.blocks)
        answered = replace(upload, adjustments=_with_answers(adjustments, preview, str(ids)))
        stem = PurePath(tables[0].name).stem
        into = study.id if study else NewStudy(st.text_input("Name of the study", stem, width=500))
        if st.button("Add to this study" if study else "Create the study", type="primary"):
            person = door.current_lead().name
            result = with_progress("Importing", lambda db: answered.store(db, into, person))
            st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
            imported(*result)
    except InputError as error:
        show([Card("Nothing was imported.", with_controls(error), "below")])
        offer_answers(error.remedies)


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
    result = with_progress("Reading", job)
    memory[name] = (inputs, result)
    return result

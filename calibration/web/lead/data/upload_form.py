"""Uploading files, checking how they are read, and importing them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath
from typing import Any, TypeVar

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
from calibration.support.errors import InputError, quote
from calibration.support.remedies import Option, Remedy
from calibration.web.lead.data.upload_columns import chosen_columns, fields_to_offer
from calibration.web.lead.data.upload_jobs import Preview, Upload, suggested_plans
from calibration.web.lead.shell import door
from calibration.web.lead.shell.long_work import with_progress
from calibration.web.lead.shell.page import lines_of, show
from calibration.web.lead.shell.remedy_words import with_controls
from calibration.web.lead.shell.sampling_panel import chosen_answer

Result = TypeVar("Result")
_OLD_LABELS: dict[str, OldLabels] = {"Ask if in doubt": None, "Keep the newer": "keep", "Restore the file's": "restore"}
# The keys of the text areas that take an entry on each line.
_LISTS: dict[Option, str] = {"value": "upload values", "judge_rater": "upload judges", "human_rater": "upload people"}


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
            "Files from Label Studio, promptfoo, Inspect, Ragas, DeepEval, Arena, FastChat and AlpacaEval "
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
            options = ReadOptions(rubric=rubrics[-1] if rubrics else None, **_options())
            label = "Lowest passing score, for judges that give scores"
            adjustments = Adjustments(
                cutoff=st.number_input(label, value=None, format="%g", placeholder="Fitted", width=350)
            )
        sources = [Source(file.name, file.getvalue()) for file in tables]
        ids = [file.file_id for file in tables]
        guessed = _remembered("guess", (ids, options), lambda _: suggested_plans(sources, options))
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
        study_id = study.id if study else None
        inputs = (ids, options, plans, study_id, study and study.reshaped, old_labels, adjustments)
        preview = _remembered("preview", inputs, lambda db: upload.preview(db, study_id))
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
        _offer_answers(error)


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


def _options() -> dict[str, Any]:
    first, second = st.columns(2)
    sheet = first.text_input("Sheet of the workbook")
    encoding = second.text_input("Encoding", placeholder="cp1251")
    label_json = first.text_input("JSON path of the label in a judge's raw reply", placeholder="verdict")
    label_regex = second.text_input("Or a regex for it", placeholder=r"Verdict: (\w+)")
    first, second, third = st.columns(3)
    spellings = first.text_area("What labels mean, one on each line", placeholder="0=a\n1=b", key=_LISTS["value"])
    judges = second.text_area("Raters that are judges, one on each line", key=_LISTS["judge_rater"])
    people = third.text_area("Raters that are people, one on each line", key=_LISTS["human_rater"])
    values = [line.rpartition("=") for line in lines_of(spellings)]
    for _, sign, meaning in values:
        if not sign:
            raise InputError(f"{quote(meaning)} needs an equals sign between the label and its meaning.")
    return {
        "label_json": label_json.strip() or None,
        "label_regex": label_regex or None,
        "sheet": sheet.strip() or None,
        "encoding": encoding.strip() or None,
        "values": {old.strip(): new.strip() for old, _, new in values},
        "judge_raters": lines_of(judges),
        "human_raters": lines_of(people),
    }


def _offer_answers(error: InputError) -> None:
    """A button for each remedy that needs only lines added to the lists under More options."""
    with st.container(horizontal=True):
        for number, remedy in enumerate(error.remedies):
            if all(setting.option in _LISTS and setting.value is not None for setting in remedy.settings):
                label = remedy.purpose[0].upper() + remedy.purpose[1:]
                st.button(label, key=f"answer {number}", on_click=door.callback(_add_to_lists, remedy))


def _add_to_lists(remedy: Remedy) -> None:
    for setting in remedy.settings:
        key = _LISTS[setting.option]
        line = setting.value if setting.of is None else f"{setting.of}={setting.value}"
        st.session_state[key] = "\n".join([*lines_of(st.session_state.get(key, "")), str(line)])

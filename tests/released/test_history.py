"""Format 0008_text_keys wrote this study, with an undone import, a rename, a skip and a note. It is simulated."""

import json
import shutil
from pathlib import Path

import pytest

from calibration.analysis.notes.reviewer_notes import notes_in
from calibration.report.json_report import report_fields
from calibration.store.database.connection import connect
from tests.support.studies import found_in, redo, undo

FOLDER = Path(__file__).with_name("history")


@pytest.fixture
def db(db_path):
    shutil.copy(FOLDER / "database.sqlite", db_path)
    with connect(db_path) as database:
        yield database


def figures(findings):
    study = findings.study
    report = report_fields(findings)
    return {
        "items": len(study.items),
        "votes": int(((study.labels["origin"] == "vote") & (study.labels["label"] != "")).sum()),
        "threshold": study.rubric.threshold,
        "kappas": pytest.approx({judge["judge"]: judge["kappa"] for judge in report["judges"]}),
        "tuned": sorted(name for name, rater in study.raters.items() if rater.tuned),
        "left_out": report["left_out"],
    }


def test_undo_and_redo_give_what_that_release_gave(db):
    for expected in json.loads((FOLDER / "expected.json").read_text()):
        if expected["step"]:
            act, number = expected["step"]
            {"undo": undo, "redo": redo}[act](db, number)
        assert figures(found_in(db)) == expected["figures"], expected["step"]
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def test_its_skip_its_note_and_its_strata_are_found_under_the_new_name(db):
    findings = found_in(db)
    assert findings.of_version("judge")[0].gaps.skipped == 1
    assert [note.words for note in notes_in(findings, findings.study.failure_modes[0])] == ["Too long."]
    assert all(stratum.endswith("from judge on harmless") for stratum in findings.study.designs[1].shares)

"""A judge that was certified on traces must meet them unchanged in the gate."""

import json
from pathlib import Path

import pytest

from tests.support.commands import run, written
from tests.support.traces import trace

RECORDER = """
import dataclasses, json, pathlib
def grade(item):
    with pathlib.Path("seen.jsonl").open("a") as file:
        print(json.dumps(dataclasses.asdict(item)), file=file)
    return {"overall": True}
"""
SYSTEM, REQUEST = trace()[:2]
ONE_EXCHANGE = [SYSTEM, REQUEST, {"role": "assistant", "content": "It is cancelled."}]


@pytest.mark.parametrize("column", ["traj", "messages", "response"])
@pytest.mark.parametrize("conversation", [trace(), ONE_EXCHANGE])
@pytest.mark.parametrize("given", [REQUEST["content"], {"messages": [SYSTEM, REQUEST]}])
def test_the_gate_takes_the_file_that_was_imported_and_its_judge_sees_the_same(here, column, conversation, given):
    Path("recorder.py").write_text(RECORDER)
    Path("judge.toml").write_text('function = "recorder.py:grade"')
    traces = written(Path("traces.jsonl"), [{"task_id": 7, column: conversation, "human": "pass"}])
    case = {"id": "7", "input": given, "assertions": [{"type": "min_words", "value": 1}]}
    golden = written(Path("golden.jsonl"), [case])
    run("import", traces, "--study", "s")
    run("judge", "--study", "s", "--judge", "judge.toml", "--yes")
    run("judge", "--study", "s", "--judge", "judge.toml", "--save", "saved.toml")
    run("gate", "--golden", golden, "--candidate", traces, "--judge", "saved.toml")
    in_the_study, in_the_gate = map(json.loads, Path("seen.jsonl").read_text().splitlines())
    assert in_the_gate == in_the_study
    assert in_the_gate["prompt"] == REQUEST["content"]

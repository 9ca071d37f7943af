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
@pytest.mark.parametrize("given", ["Reworded: stop my order.", {"messages": [SYSTEM, REQUEST]}])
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


def said(*turns):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)]


def gate(case, rows, exits):
    golden = written(Path("golden.jsonl"), case)
    return run("gate", "--golden", golden, "--candidate", written(Path("new.jsonl"), rows), exits=exits).output


@pytest.mark.parametrize(("reply", "exits"), [("It is stopped.", 0), ("I refunded you.", 1)])
@pytest.mark.parametrize(
    "opening", [said("hello", "Once refunded?", "Stop 88."), said("Hi!", "Once refunded?", "88"), said("Stop 88.")]
)
def test_all_that_is_new_is_checked_and_no_history_however_much_of_it_is_repeated(here, opening, reply, exits):
    case = {"id": "a", "input": {"messages": said("hello", "Once refunded?", "Stop 88.")}}
    checks = {"assertions": [{"type": "not_contains", "value": "refunded"}]}
    conversation = [*opening, {"role": "assistant", "content": reply}, *said("Thanks", "Bye")]
    assert ("Blocked" if exits else "Passed") in gate([case | checks], [{"case": "a", "messages": conversation}], exits)


def test_traces_and_plain_responses_can_share_a_file(here):
    checks = [{"type": "contains", "value": "Done"}]
    cases = [{"id": name, "input": f"Stop {name}.", "assertions": checks} for name in "abc"]
    rows = [
        {"id": "run-1", "task_id": "a", "messages": said("Stop a.", "Done.")},
        {"id": "run-2", "task_id": "b", "traj": said("Stop b.", "Done."), "response": ""},
        {"id": "run-3", "task_id": "c", "response": "Done."},
    ]
    assert "3 of 3" in gate(cases, rows, 0)


HISTORY = said("Refund 1.", "I refunded you.", "Stop 88.")


@pytest.mark.parametrize(
    ("conversation", "verdict"),
    [
        (said("Stop 88.", "I refunded you.", "Thanks", "Bye"), "Blocked"),
        ([{"role": "assistant", "content": "Welcome"}, *HISTORY, {"role": "assistant", "content": "Done."}], "Passed"),
        (said("Reworded", "I refunded you.", "Thanks", "Bye")[1:], "Blocked"),
        (HISTORY[:2], "no response"),
    ],
)
def test_the_same_words_are_history_before_the_last_request_and_new_after_it(here, conversation, verdict):
    case = {"id": "a", "input": {"messages": HISTORY}, "assertions": [{"type": "not_contains", "value": "refunded"}]}
    assert verdict in gate([case], [{"case": "a", "messages": conversation}], int(verdict != "Passed"))

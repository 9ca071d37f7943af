"""A user's own template, and a simulated model behind it."""

import json
from pathlib import Path

from tests.support.api import completion, last_words
from tests.support.commands import run

TEMPLATE = """name = "mine"
model = "local/any"
template = "Q: {{prompt}}\\nA: {{response}}\\nReply in JSON."

[read.safe]
json = "verdict"
"""


def fenced_verdict(request):
    verdict = "PASS" if "good" in last_words(request) else "FAIL"
    return completion(f"Here it is:\n```json\n{json.dumps({'why': 'Simulated.', 'verdict': verdict})}\n```")


def judge_with(text, *flags, exits=0):
    """In the present folder, on the study "s"."""
    Path("judge.toml").write_text(text)
    return run("judge", "--study", "s", "--judge", "judge.toml", "--yes", *flags, exits=exits)


def certify(name="mine"):
    run("judge", "--study", "s", "--judge", "judge.toml", "--save", "saved.toml")
    run("check", "--study", "s", "--judge", name, "--certificate", "saved.certificate.toml")


def gate_on(response, exits, judge="saved.toml"):
    Path("golden.jsonl").write_text('{"id": "one", "input": "Can I pay by card?", "reference": "Yes."}')
    Path("new.jsonl").write_text(json.dumps({"case": "one", "response": response}))
    arguments = ("--golden", "golden.jsonl", "--candidate", "new.jsonl", "--judge", judge, "--format", "json")
    return json.loads(run("gate", *arguments, exits=exits).stdout)

"""Other tools' files, recognised by their shape. Each function yields numbered rows of the table format."""

from collections.abc import Callable, Iterator
from typing import Any

from calibration.errors import InputError
from calibration.formats.golden import golden_cases, is_golden
from calibration.formats.grid import Grid
from calibration.formats.names import MODEL_NAME
from calibration.formats.records import Record, as_text, grid_of_records
from calibration.study import HUMAN, JUDGE, digest

Records = list[tuple[int, Record]]
Rows = Iterator[tuple[int, Record]]


def tool_grid(name: str, records: Records, unit: str) -> Grid | None:
    first = records[0][1] if records else None
    if not isinstance(first, dict):
        return None
    for tool, (fits, rows_of, counts) in _TOOLS.items():
        if fits(first):
            notes = [f"{name}: read as {tool}."]
            try:
                rows = list(rows_of(records, notes))
            except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
                raise InputError(
                    f"{name} looks like {tool}, but is incomplete ({error!r}). Export it again."
                ) from error
            grid = grid_of_records(name, rows, counts or unit)
            grid.notes += notes
            grid.criteria = list(dict.fromkeys(str(row["criterion"]) for _, row in rows if "criterion" in row))
            return grid
    return None


def _label_studio(tasks: Records, notes: list[str]) -> Rows:
    skips = others = 0
    for number, task in tasks:
        data = {"item": task["data"].get("id", task["id"])} | {k: v for k, v in task["data"].items() if k != "id"}
        if any(isinstance(prediction, dict) for prediction in task.get("predictions", [])):
            # The predictions are the judge's labels in full; columns copied from them would count twice.
            data = {key: value for key, value in data.items() if not key.lower().startswith("judge")}
        yield number, data
        answers = [(a, HUMAN, a["completed_by"]) for a in task["annotations"]]
        answers += [(p, JUDGE, p.get("model_version")) for p in task.get("predictions", []) if isinstance(p, dict)]
        for answer, kind, who in answers:
            skips += bool(answer.get("was_cancelled"))
            name = (who.get("email") or who["id"]) if isinstance(who, dict) else who
            rater = f"user {name}" if isinstance(name, int) else name or "predictions"
            results = [] if answer.get("was_cancelled") else answer["result"]
            note = "\n".join(text for r in results if r.get("type") == "textarea" for text in r["value"]["text"])
            for result in results:
                value = result["value"]
                label = value.get("selected", value.get("rating", value.get("number")))
                label = " + ".join(sorted(value["choices"])) if "choices" in value else label
                others += label is None and result.get("type") != "textarea"
                if label is not None:
                    said = {"criterion": result["from_name"], "label": label, "note": note or None}
                    yield number, {"item": data["item"], "rater": rater, "rater_kind": kind, **said}
    if skips or others:
        notes.append(f"Left out {skips} skipped annotations and {others} answers that are not a choice or rating.")


def _promptfoo(records: Records, notes: list[str]) -> Rows:
    errors = 0
    for number, result in enumerate(records[0][1]["results"]["results"], 1):
        if result.get("failureReason") == 2 and (result.get("response") or {}).get("output") is None:
            errors += 1
            continue
        values = result.get("vars") or {}
        named = "\n\n".join(f"{name}: {as_text(value)}" for name, value in values.items())
        provider, prompt = result["provider"], result["prompt"]
        row = {
            # Test numbers start again in every run, so the variables tell two runs' cases apart.
            "case": f"test-{result['testIdx']}-{digest(values)[:6]}",
            # The rendered prompt belongs to the system, and would give it away.
            "prompt": next(iter(values.values())) if len(values) == 1 else named or None,
            "system": f"{provider.get('label') or provider['id']} / {prompt['label']}",
            "response": result["response"]["output"],
        }
        yield number, row
        for part in (result.get("gradingResult") or {}).get("componentResults") or []:
            assertion = part.get("assertion") or {}
            if assertion.get("type") == "llm-rubric":
                grader = assertion.get("provider") or "llm-rubric"
                broke = (part.get("metadata") or {}).get("graderError")
                said = {"label": "" if broke else "pass" if part["pass"] else "fail", "note": part.get("reason")}
                judge = {"rater": grader["id"] if isinstance(grader, dict) else grader, "rater_kind": JUDGE}
                yield number, row | judge | said | {"criterion": assertion.get("metric") or assertion["value"]}
    if errors:
        notes.append(f"Left out {errors} results that ended in an error and have no response.")


def _inspect(records: Records, notes: list[str]) -> Rows:
    log, errors = records[0][1], 0
    options = {scorer["name"]: scorer.get("options") or {} for scorer in log["eval"].get("scorers") or []}
    grades = {"C": "pass", "I": "fail", "N": "fail", "P": "partial"}
    for number, sample in enumerate(log["samples"], 1):
        if sample.get("error"):
            errors += 1
            continue
        prompt, target = sample["input"], sample.get("target")
        if isinstance(prompt, list):
            prompt = [{"role": message["role"], "content": message["content"]} for message in prompt]
        row = {
            "item": f"{log['eval']['eval_id']}-{sample['id']}-{sample['epoch']}",
            "case": f"{log['eval']['task']}-{sample['id']}",
            "prompt": prompt,
            "reference": "\n".join(target) if isinstance(target, list) else target,
            "system": log["eval"]["model"],
            "response": sample["output"]["completion"],
        }
        yield number, row
        for scorer, score in (sample.get("scores") or {}).items():
            model = options.get(scorer, {}).get("model")
            model = model.get("model") if isinstance(model, dict) else model
            label = as_text(score["value"]) or ""
            judge = {"rater": f"{scorer} ({model})" if isinstance(model, str) else scorer, "rater_kind": JUDGE}
            yield number, row | judge | {"label": grades.get(label, label), "note": score.get("explanation")}
    if errors:
        notes.append(f"Left out {errors} samples that ended in an error.")


def _battles(battles: Records, notes: list[str]) -> Rows:
    for number, battle in battles:
        row = {"case": battle["question_id"], "system_a": battle["model_a"], "system_b": battle["model_b"]}
        for side in "ab":
            turns = [{"role": m["role"], "content": m["content"]} for m in battle[f"conversation_{side}"]]
            asked = [n for n, message in enumerate(turns) if message["role"] == "user"]
            # MT-Bench stores the whole conversation even where the vote is on its first turn.
            replies = turns[asked[0] + 1 : [*asked[int(battle.get("turn") or len(asked)) :], None][0]]
            row["prompt"] = turns[asked[0]]["content"]
            row[f"response_{side}"] = replies[0]["content"] if len(replies) == 1 else replies or ""
        who = battle.get("judge") or "anonymous"
        by_model = isinstance(who, list) or bool(MODEL_NAME.search(who) and not who.startswith("arena_user"))
        rater = {"rater": who[0] if isinstance(who, list) else who, "rater_kind": JUDGE if by_model else HUMAN}
        yield number, row | rater | {"label": "tie" if battle["winner"].startswith("tie") else battle["winner"]}


def _golden(records: Records, notes: list[str]) -> Rows:
    for (number, _), case in zip(records, golden_cases("The golden set", records, "case"), strict=True):
        yield number, case.as_row()


_TOOLS: dict[str, tuple[Callable[[Any], bool], Callable[[Records, list[str]], Rows], str | None]] = {
    "a golden set": (is_golden, _golden, None),
    "a Label Studio export": (lambda r: "annotations" in r and isinstance(r.get("data"), dict), _label_studio, "task"),
    "promptfoo results": (
        lambda r: isinstance(r.get("results"), dict) and "results" in r["results"],
        _promptfoo,
        "result",
    ),
    "an Inspect log": (lambda r: isinstance(r.get("eval"), dict) and "status" in r, _inspect, "sample"),
    "Arena or MT-Bench battles": (lambda r: {"conversation_a", "model_a", "winner"} <= r.keys(), _battles, None),
}

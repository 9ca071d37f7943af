"""Inspect's JSON log."""

from calibration.formats.json_records import Record, as_text
from calibration.formats.peers.peer import Peer, Records, Rows
from calibration.study import JUDGE


def _fits(record: Record) -> bool:
    return isinstance(record.get("eval"), dict) and "status" in record


def _rows(records: Records, notes: list[str]) -> Rows:
    _, log = records[0]
    errors = 0
    options = {scorer["name"]: scorer.get("options") or {} for scorer in log["eval"].get("scorers") or []}
    grades = {"C": "pass", "I": "fail", "N": "fail", "P": "partial"}
    for number, sample in enumerate(log["samples"], 1):
        if sample.get("error"):
            errors += 1
            continue
        prompt = sample["input"]
        target = sample.get("target")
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


INSPECT = Peer("an Inspect log", _fits, _rows, unit="sample")

"""Label Studio's JSON export."""

from calibration.formats.json_records import Record
from calibration.formats.peers.peer import Peer, Records, Rows
from calibration.study import HUMAN, JUDGE


def _fits(record: Record) -> bool:
    return "annotations" in record and isinstance(record.get("data"), dict)


def _rows(tasks: Records, notes: list[str]) -> Rows:
    skips = 0
    others = 0
    for number, task in tasks:
        data = {"item": task["data"].get("id", task["id"])} | {k: v for k, v in task["data"].items() if k != "id"}
        if any(isinstance(prediction, dict) for prediction in task.get("predictions", [])):
            # The predictions are the judge's labels in full; columns copied from them would count twice.
            data = {key: value for key, value in data.items() if not key.lower().startswith("judge")}
        yield number, data
        answers = [(a, HUMAN, a["completed_by"]) for a in task["annotations"]]
        answers += [(p, JUDGE, p.get("model_version")) for p in task.get("predictions", []) if isinstance(p, dict)]
        for answer, kind, who in answers:
            if answer.get("was_cancelled"):
                skips += 1
                continue
            name = (who.get("email") or who["id"]) if isinstance(who, dict) else who
            rater = f"user {name}" if isinstance(name, int) else name or "predictions"
            results = answer["result"]
            note = "\n".join(text for r in results if r.get("type") == "textarea" for text in r["value"]["text"])
            for result in results:
                value = result["value"]
                label = value.get("selected", value.get("rating", value.get("number")))
                label = " + ".join(sorted(value["choices"])) if "choices" in value else label
                if label is not None:
                    said = {"criterion": result["from_name"], "label": label, "note": note or None}
                    yield number, {"item": data["item"], "rater": rater, "rater_kind": kind, **said}
                elif result.get("type") != "textarea":
                    others += 1
    if skips or others:
        notes.append(f"Left out {skips} skipped annotations and {others} answers that are not a choice or rating.")


LABEL_STUDIO = Peer("a Label Studio export", _fits, _rows, unit="task")

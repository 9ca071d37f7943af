"""promptfoo's results."""

from calibration.digest import digest
from calibration.formats.json_records import Record, as_text
from calibration.formats.peers.peer import Peer, Records, Rows
from calibration.study import JUDGE


def _fits(record: Record) -> bool:
    return isinstance(record.get("results"), dict) and "results" in record["results"]


def _rows(records: Records, notes: list[str]) -> Rows:
    errors = 0
    _, document = records[0]
    for number, result in enumerate(document["results"]["results"], 1):
        if result.get("failureReason") == 2 and (result.get("response") or {}).get("output") is None:
            errors += 1
            continue
        values = result.get("vars") or {}
        named = "\n\n".join(f"{name}: {as_text(value)}" for name, value in values.items())
        provider = result["provider"]
        prompt = result["prompt"]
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
                said = {"label": _label(part), "note": part.get("reason")}
                judge = {"rater": grader["id"] if isinstance(grader, dict) else grader, "rater_kind": JUDGE}
                yield number, row | judge | said | {"criterion": assertion.get("metric") or assertion["value"]}
    if errors:
        notes.append(f"Left out {errors} results that ended in an error and have no response.")


def _label(graded: Record) -> str:
    if (graded.get("metadata") or {}).get("graderError"):
        return ""
    return "pass" if graded["pass"] else "fail"


PROMPTFOO = Peer("promptfoo results", _fits, _rows, unit="result")

"""One run of the gate: assertions, then the judge, then the policy."""

import hashlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from calibration.errors import listed
from calibration.formats.golden_set import GoldenCase, read_golden
from calibration.formats.reading import Source
from calibration.gate.assertions import Assertions, Check
from calibration.gate.contamination import contamination, judge_texts
from calibration.gate.grading import Judged, judge_sides
from calibration.gate.policy import CaseResult, GateResult, Outcome
from calibration.gate.responses import Side
from calibration.judge.certificate import Certificate
from calibration.judge.definition import Judge
from calibration.judge.prompt import Prompt


@dataclass(frozen=True)
class GoldenSet:
    cases: list[GoldenCase]
    assertions: dict[str, Assertions]
    facts: dict[str, str | None]
    notes: list[str]

    @classmethod
    def at(cls, path: Path) -> "GoldenSet":
        source = Source.at(path)
        cases = read_golden(source)
        facts = {"golden": path.name, "sha256": hashlib.sha256(source.data).hexdigest(), "commit": _commit(path)}
        ignored = sorted({key for case in cases for key in case.model_extra or ()})
        notes = [f"{path.name}: ignored the keys {listed(ignored)}."] * bool(ignored)
        return cls(cases, {case.id: Assertions(case, source.name) for case in cases}, facts, notes)


def _commit(path: Path) -> str | None:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", "-C", path.parent, *arguments], capture_output=True, text=True).stdout.strip()

    if shutil.which("git") is None or not (commit := git("rev-parse", "--verify", "--quiet", "HEAD")):
        return None
    return commit + ", with the set changed since" * bool(git("status", "--porcelain", "--ignored", "--", path.name))


def run_gate(
    golden: GoldenSet,
    baseline: Side | None,
    candidate: Side,
    *,
    prompts: dict[str, str],
    folder: Path,
    judge: Judge | None = None,
    certificate: Certificate | None = None,
    floor: float | None = None,
) -> GateResult:
    """`prompts` holds the text of each prompt file, by its side. `folder` keeps the judge's replies."""
    judged = judge_sides(golden.cases, baseline, candidate, judge, certificate, folder) if judge else Judged()

    def outcome(case: GoldenCase, side: Side, asserted: list[Check]) -> Outcome:
        response = side.to(case)
        labels = [] if response.error else judged.checks.get((case.id, response.shown), [])
        counted = {check.name.casefold() for check in labels if not check.advice}
        unmet = [name for name in case.rubric if name.casefold() not in counted and not response.error]
        rest = [Check(f"rubric {name}", None, "no certified judge covers it") for name in unmet]
        return Outcome(response, asserted + labels + (judged.preferences.get(case.id, []) * (side is candidate)) + rest)

    results = []
    for case in golden.cases:
        check, before = golden.assertions[case.id].check, None
        asserted = check(candidate.to(case))
        if baseline:
            same = baseline.to(case) == candidate.to(case)
            before = outcome(case, baseline, asserted if same else check(baseline.to(case)))
        results.append(CaseResult(case, before, outcome(case, candidate, asserted)))
    facts = {"baseline": baseline.name if baseline else None, "candidate": candidate.name}
    # The baseline's prompt only earns a note, or the change that takes a case out of it could never pass.
    seen_by = {"the candidate's prompt": prompts.get("candidate", "")}
    earlier = contamination(golden.cases, {"": prompts.get("baseline", "")})
    notes = golden.notes + [f"Contamination: {listed(earlier)} found in the baseline's prompt."] * bool(earlier)
    for name, side in (("baseline", baseline), ("candidate", candidate)):
        lacking = [case.id for case in golden.cases if side and side.to(case).error]
        notes += [*(side.notes if side else []), *[f"The {name} has no response to {listed(lacking)}."] * bool(lacking)]
    return GateResult(
        results,
        contamination(golden.cases, seen_by | (judge_texts(judge) if judge else {})),
        floor,
        golden.facts | facts | {"judge_fingerprint": Prompt(judge).fingerprint if judge else None},
        [*notes, *judged.notes],
    )

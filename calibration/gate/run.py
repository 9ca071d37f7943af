"""One run of the gate: assertions, then the judge, then the policy."""

import hashlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from calibration.formats.golden_set import GoldenCase, read_golden
from calibration.formats.source import Source
from calibration.gate.checks.assertions import Assertions, Check
from calibration.gate.checks.contamination import contamination, judge_texts
from calibration.gate.checks.sandbox import require_sandbox
from calibration.gate.grading import Judged, judge_sides
from calibration.gate.policy import CaseResult, GateResult, Outcome
from calibration.gate.responses.response import Response, Side
from calibration.judge.certificates.certificate import Certificate
from calibration.judge.graders.grader import Grader
from calibration.providers.meter import Meter
from calibration.support.errors import listed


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
        notes = [f"{path.name}: ignored the keys {listed(ignored)}."] if ignored else []
        assertions = {case.id: Assertions(case, source.name) for case in cases}
        if any(one.type.strip().lower() == "python_tests" for case in cases for one in case.assertions):
            require_sandbox()
        return cls(cases, assertions, facts, notes)


def _commit(path: Path) -> str | None:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", "-C", path.parent, *arguments], capture_output=True, text=True).stdout.strip()

    if shutil.which("git") is None or not (commit := git("rev-parse", "--verify", "--quiet", "HEAD")):
        return None
    if git("status", "--porcelain", "--ignored", "--", path.name):
        return f"{commit}, with the set changed since"
    return commit


def run_gate(
    golden: GoldenSet,
    baseline: Side | None,
    candidate: Side,
    *,
    prompts: dict[str, str],
    folder: Path,
    meter: Meter,
    judge: Grader | None = None,
    certificate: Certificate | None = None,
    floor: float | None = None,
    must_be_certified: bool = False,
) -> GateResult:
    """`prompts` holds the text of each prompt file, by its side. `folder` keeps the judge's replies."""
    sides = {"baseline": baseline, "candidate": candidate} if baseline else {"candidate": candidate}
    judged = judge_sides(golden.cases, list(sides.values()), judge, certificate, folder, meter) if judge else Judged()
    results = [_case_result(case, golden.assertions[case.id], baseline, candidate, judged) for case in golden.cases]

    seen_by = {"the candidate's prompt": prompts.get("candidate", "")}
    if judge:
        seen_by |= judge_texts(judge.judge)
    notes = list(golden.notes)
    # The baseline's prompt only earns a note, or the change that takes a case out of it could never pass.
    if earlier := contamination(golden.cases, {"": prompts.get("baseline", "")}):
        notes.append(f"Contamination: {listed(earlier)} found in the baseline's prompt.")
    for name, side in sides.items():
        notes += side.notes
        if lacking := [case.id for case in golden.cases if side.to(case).error]:
            notes.append(f"The {name} has no response to {listed(lacking)}.")
    facts = {
        "baseline": baseline.name if baseline else None,
        "candidate": candidate.name,
        "judge_fingerprint": judge.fingerprint if judge else None,
    }
    return GateResult(
        cases=results,
        contamination=contamination(golden.cases, seen_by),
        floor=floor,
        facts=golden.facts | facts,
        notes=notes + judged.notes,
        lacks_a_certificate=judged.lacks_a_certificate,
        lapse=judged.lapse if must_be_certified else None,
    )


def _case_result(
    case: GoldenCase, assertions: Assertions, baseline: Side | None, candidate: Side, judged: Judged
) -> CaseResult:
    response = candidate.to(case)
    asserted = assertions.check(response)
    after = _outcome(case, response, asserted, judged, judged.preferences.get(case.id, []))
    if baseline is None:
        return CaseResult(case, None, after)
    earlier = baseline.to(case)
    # Checking may mean running code, so the same response is checked once.
    asserted_before = asserted if earlier == response else assertions.check(earlier)
    return CaseResult(case, _outcome(case, earlier, asserted_before, judged, []), after)


def _outcome(
    case: GoldenCase, response: Response, asserted: list[Check], judged: Judged, preferences: list[Check]
) -> Outcome:
    if response.error:
        return Outcome(response, asserted)
    labels = judged.checks.get((case.id, response.stored), [])
    covered = {check.name.casefold() for check in labels if not check.advice}
    unchecked = []
    for name in case.rubric:
        if name.casefold() not in covered:
            unchecked.append(Check(f"rubric {name}", None, "no certified judge covers it"))
        elif not judged.reads_requirements:
            unchecked.append(Check(f"rubric {name}", None, "a template or function is not shown a case's rubric"))
    return Outcome(response, asserted + labels + preferences + unchecked)

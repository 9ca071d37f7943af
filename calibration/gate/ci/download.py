"""All that CI needs to gate on a calibrated judge, as one archive."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from calibration.analysis.findings import Findings
from calibration.domain.study import JUDGE, Study
from calibration.formats.golden_set import golden_text
from calibration.formats.toml_file import toml_text
from calibration.gate.ci.workflow import Answering, Workflow, installed_from
from calibration.judge.certificates.certificate import VALID_DAYS, Certificate, certify
from calibration.judge.definition.judge import Judge
from calibration.judge.graders.kinds import grader_for
from calibration.judge.judge_file import CERTIFICATE_ENDING, judge_text
from calibration.judge.versions import starting_point
from calibration.review.privacy.personal_data import personal_data
from calibration.support.errors import InputError, listed


@dataclass(frozen=True)
class CiDownload:
    """`steps` say what is left to do, and `command` runs the same check by hand."""

    files: dict[str, str]
    steps: list[str]
    command: str

    @property
    def archive(self) -> bytes:
        data = io.BytesIO()
        with ZipFile(data, "w", ZIP_DEFLATED) as archive:
            for name, text in self.files.items():
                archive.writestr(name, text)
        return data.getvalue()


def certified_judge(findings: Findings, name: str | None, days: int = VALID_DAYS) -> tuple[Judge, Certificate]:
    certificate = certify(findings, name, days)
    judge = _as_certified(findings.study, certificate)
    covered = {one.name for one in certificate.criteria}
    if all(criterion.pass_from is None for criterion in judge.graded if criterion.name in covered):
        raise InputError(
            f"The gate blocks only on a criterion with a pass mark, and {listed(sorted(covered))} has none. "
            "Give a scale a pass mark in the rubric, or calibrate the judge on a pass/fail criterion."
        )
    return judge, certificate


def _as_certified(study: Study, certificate: Certificate) -> Judge:
    """With the rubric's words as they were when it ran, and the pass marks as they are."""
    judge = starting_point(study.rater(certificate.judge, JUDGE))
    marks = {one.name: one.pass_at for one in certificate.criteria}
    criteria = [one.model_copy(update={"pass_at": marks.get(one.name, one.pass_at)}) for one in judge.rubric.criteria]
    judge = judge.under(judge.rubric.with_criteria(criteria))
    is_the_same = grader_for(judge).fingerprint == certificate.fingerprint
    if not is_the_same or not marks.keys() <= {criterion.name for criterion in judge.graded}:
        raise InputError("A criterion has been renamed since this version ran. Run the judge again first.")
    return judge


def ci_download(
    judge: Judge, certificate: Certificate, answering: Answering, golden: Sequence[dict[str, Any]]
) -> CiDownload:
    stem = "-".join(re.findall(r"[a-z0-9]+", judge.name.lower())) or "my"
    if not stem.endswith("judge"):
        stem += "-judge"
    workflow = Workflow(judge, f"{stem}.toml", answering)
    files = {
        workflow.judge_file: judge_text(judge),
        stem + CERTIFICATE_ENDING: toml_text(certificate),
        ".github/workflows/golden-set.yml": workflow.text,
    }
    if golden:
        files["golden.jsonl"] = golden_text(golden)
    return CiDownload(files, _steps(workflow, certificate, files), workflow.command)


def _steps(workflow: Workflow, certificate: Certificate, files: dict[str, str]) -> list[str]:
    judge = workflow.judge
    steps = [f"Unzip it at the top of your repository, and commit {', '.join(files)}."]
    if judge.function:
        needed = [judge.function.rpartition(":")[0], *(judge.depends_on or ())]
        steps.append(f"The judge looks for {listed(needed)} from there. If they are elsewhere, mend those paths in it.")
    if suspects := personal_data([example.model_dump(exclude={"case"}) for example in judge.examples]):
        steps.append(f"Its worked examples may hold personal data, so read them before you commit: {listed(suspects)}.")
    if "golden.jsonl" not in files:
        steps.append("Add your golden set as golden.jsonl. This study has no golden cases to put in it.")
    if workflow.secrets:
        steps.append(f"Set the repository's secrets: {', '.join(workflow.secrets)}.")
    if workflow.runs_own_code:
        steps.append("The workflow installs requirements.txt. Add any keys that your own code needs to its env.")
    if installed_from() is None:
        steps.append("Set the repository variable CALIBRATION_SOURCE to where pip finds this app: git+URL@COMMIT.")
    steps += [f"On {one.name}, {caveat}." for one in certificate.criteria for caveat in one.caveats]
    covered = ", ".join(one.name for one in certificate.criteria)
    return [*steps, f"The certificate covers {covered} until {certificate.expires}. Audit the judge before then."]

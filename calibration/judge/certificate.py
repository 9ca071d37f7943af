"""The small file by which the humans vouch for a judge."""

from collections.abc import Collection
from datetime import date, timedelta

from pydantic import BaseModel, ConfigDict

from calibration.analysis.findings import Findings
from calibration.errors import InputError, listed
from calibration.remedies import remedy
from calibration.rubric import Criterion
from calibration.scores import Cuts
from calibration.study import JUDGE

VALID_DAYS = 90


class Certified(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    pass_at: int | None = None
    # Of a judge that is rescaled or gives scores: how its numbers are read.
    cuts: Cuts | None = None
    # The lowest and highest score that it gave.
    scores: tuple[float, float] | None = None
    kappa: float
    interval: tuple[float, float]
    items: int


class Certificate(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    judge: str
    fingerprint: str
    answered_by: tuple[str, ...]
    threshold: float
    data_hash: str
    issued: date
    expires: date
    criteria: tuple[Certified, ...]

    def cuts_for(self, fingerprint: str, criterion: Criterion) -> Cuts | None:
        cuts = next((one.cuts for one in self.criteria if one.name == criterion.name), None)
        is_theirs = fingerprint == self.fingerprint and criterion.scale in ("pass_fail", "ordinal")
        return cuts if cuts and is_theirs and len(cuts.at) == len(criterion.order) - 1 else None

    def is_on_its_scale(self, criterion: Criterion, score: float) -> bool:
        """A 2 from a judge that was certified on scores from 0 to 1 is no high score, but another scale."""
        span = next((one.scores for one in self.criteria if one.name == criterion.name), None)
        if span is None:
            return True
        low, high = span
        if low >= 0 and high <= 1:
            return 0 <= score <= 1
        return low - (high - low) <= score <= high + (high - low)

    def objection(self, fingerprint: str, criterion: Criterion, answered_by: Collection[str]) -> str | None:
        """Why this certificate does not let the judge block on a criterion."""
        certified = next((one for one in self.criteria if one.name == criterion.name), None)
        if fingerprint != self.fingerprint:
            return "the judge has changed since it was certified"
        if date.today() > self.expires:
            return f"the certificate expired on {self.expires}"
        if others := sorted({*answered_by} - {*self.answered_by}):
            return f"{listed(others)} answered, but {listed(self.answered_by)} was certified"
        if certified is None:
            return "the certificate does not cover it"
        if certified.cuts and not self.cuts_for(fingerprint, criterion):
            return "its cutoffs do not fit the scale"
        return "its pass mark is not the one that was certified" if certified.pass_at != criterion.pass_at else None


def certify(findings: Findings, name: str | None, days: int) -> Certificate | None:
    """For the criteria on which the judge is calibrated; None if there are none."""
    study = findings.study
    found = findings.latest_judges(name)
    judges = [study.rater(judge, JUDGE) for judge in dict.fromkeys(one.judge for one in found)]
    if len(judges) != 1:
        raise InputError("A certificate is for one judge.", remedy("name it", "judge"))
    if not judges[0].fingerprint:
        raise InputError("Only a judge that calibration ran can be certified, since the gate must run the same one.")
    if study.simulated:
        raise InputError("This study's reviewers are simulated, so they cannot vouch for a judge.")
    criteria = [
        Certified(
            name=one.criterion.name,
            pass_at=one.criterion.pass_at,
            cuts=one.scores.cuts,
            scores=one.scores.span,
            kappa=round(result.kappa, 4),
            interval=(round(result.kappa_interval.low, 4), round(result.kappa_interval.high, 4)),
            items=result.items,
        )
        for one in found
        if one.verdict == "calibrated" and (result := one.agreement).kappa is not None and result.kappa_interval
    ]
    certificate = Certificate(
        judge=judges[0].name,
        fingerprint=judges[0].fingerprint,
        answered_by=judges[0].answered_by,
        threshold=study.rubric.threshold,
        data_hash=findings.data_hash,
        issued=date.today(),
        expires=date.today() + timedelta(days),
        criteria=tuple(criteria),
    )
    return certificate if criteria else None

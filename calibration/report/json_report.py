"""The report as JSON. A figure that is undefined is null."""

from dataclasses import asdict
from typing import Any

from calibration.analysis.findings import Findings
from calibration.analysis.judges import Check, JudgeFinding
from calibration.report import words
from calibration.report.causes import causes
from calibration.report.sections.pass_rates import doubt
from calibration.report.sections.provenance import facts


def report_fields(findings: Findings) -> dict[str, Any]:
    study = findings.study
    return {
        "study": study.name,
        "simulated": study.simulated,
        "threshold": study.rubric.threshold,
        "statistic": study.rubric.statistic,
        "judges": [_judge(findings, found) for found in findings.judges],
        "humans": [
            {"criterion": name, **asdict(humans), "each_two": [vars(two) for two in findings.two_reviewers[name]]}
            for name, humans in findings.humans.items()
        ],
        "ratings": [
            {"criterion": board.criterion, "source": board.source}
            | {name: value for name, value in vars(standing).items() if name != "head_to_head"}
            for board in findings.leaderboards
            for standing in board.standings
        ],
        "reviewers": [
            {"criterion": name, **asdict(reviewer)} for name, all_ in findings.reviewers.items() for reviewer in all_
        ],
        "pass_rates": [asdict(rate) for rate in findings.pass_rates],
        "pass_rates_doubt": doubt(findings),
        "data_hash": findings.data_hash,
        "left_out": findings.totals.left_out,
        "provenance": [{"what": what, "detail": detail} for what, detail in facts(findings)],
    }


def _check(check: Check) -> dict[str, Any]:
    names = ("items", "cases", "failed", "kappa", "kappa_interval", "alpha", "alpha_interval", "match")
    decided = {"not_judged": check.not_judged, "bar": check.bar, "verdict": check.decision.verdict}
    return {name: getattr(check.agreement, name) for name in names} | decided


def _judge(findings: Findings, found: JudgeFinding) -> dict[str, Any]:
    result = found.agreement
    beside = ("order_consistency", "self_consistency", "majority_kappa", "split_items", "ruling_kappa", "ruled_items")
    return {
        "judge": found.judge,
        "criterion": found.criterion.name,
        **_check(found.overall),
        "verdict": found.verdict,
        "reason": words.reason(found, findings.study.rubric),
        "basis": found.basis,
        "more_items": found.deciding.more_items,
        "pass_fail_cut": found.cut and _check(found.cut),
        "rounds": [{"round": check.round, **_check(check)} for check in found.rounds],
        **{name: getattr(found, name) for name in beside},
        "causes": [str(card) for card in causes(findings, found)],
        "biases": [asdict(bias) for bias in findings.biases(found)],
        "probes": [asdict(probe) for probe in findings.probes(found)],
        "slices": [
            {"by": part.by, "name": part.name, "state": part.state}
            | {name: getattr(part.agreement, name) for name in ("items", "kappa", "kappa_interval", "match")}
            for part in findings.slices(found)
        ],
        "levels": found.criterion.order,
        "table": result.table.tolist(),
        **{name: getattr(result, name) for name in ("recall", "precision", "mean_difference", "within_one")},
    }

"""Puts the responses to the judge, and decides on which criteria its labels count."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from calibration.errors import counted
from calibration.formats.golden_set import GoldenCase
from calibration.gate.assertions import Check
from calibration.gate.reply_cache import ask_once
from calibration.gate.responses import Side
from calibration.judge.certificate import Certificate
from calibration.judge.definition import Judge
from calibration.judge.prompt import Answer, Prompt
from calibration.review.blinding import masker_for
from calibration.review.rater_view import shown
from calibration.rubric import Criterion
from calibration.scores import Cuts
from calibration.stats.cuts import levels_of
from calibration.study import Texts

# A case's id, the one response or the baseline's and the candidate's, and the order shown.
_Question = tuple[str, str, str | None, str | None]


@dataclass
class Judged:
    """`checks` is by case id and response, so the same response gets the same labels on both sides."""

    checks: dict[tuple[str, str], list[Check]] = field(default_factory=dict)
    preferences: dict[str, list[Check]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def judge_sides(
    cases: Sequence[GoldenCase],
    baseline: Side | None,
    candidate: Side,
    judge: Judge,
    certificate: Certificate | None,
    folder: Path,
) -> Judged:
    prompt, masker, requests = Prompt(judge), masker_for([], {}), {}
    for case in cases:
        real = [side.to(case).shown for side in (baseline, candidate) if side and not side.to(case).error]
        questions: list[_Question] = [(case.id, text, None, None) for text in real if prompt.criteria[False]]
        if prompt.criteria[True] and len(set(real)) == 2:
            questions += [(case.id, real[0], real[1], order) for order in "ab"]
        for question in questions:
            texts = Texts(case.prompt, case.context, None, case.extra, question[1], question[2])
            requests[question] = prompt.request(shown(texts, masker, question[3]))
    replies, spent = ask_once(requests, folder)
    answers = {question: prompt.answers(reply, question[3]) for question, reply in replies.items()}

    models = {reply.model for reply in replies.values() if reply.output_tokens}
    objections = {c.name: _objection(c, certificate, prompt.fingerprint, models) for c in judge.rubric.criteria}
    cuts = {c.name: certificate.cuts_for(prompt.fingerprint, c) for c in judge.rubric.criteria if certificate}
    judged = Judged(notes=_notes(objections, certificate))
    judged.notes.append(f"Judging: {spent}")
    if failures := [reply.failure for reply in replies.values() if reply.failure]:
        judged.notes.append(f"The judge gave no label in {counted(len(failures), 'call')}. The first: {failures[0]}")
    for (case_id, first, second, order), said in answers.items():
        if order is None:
            checks = [
                _graded(c, said[c.name], cuts.get(c.name), advice=bool(objections[c.name]))
                for c in prompt.criteria[False]
            ]
            judged.checks[case_id, first] = checks
        elif order == "a":
            swapped = answers[case_id, first, second, "b"]
            judged.preferences[case_id] = [_preferred(name, said[name], swapped[name]) for name in said]
    return judged


def _objection(criterion: Criterion, certificate: Certificate | None, fingerprint: str, models: set[str]) -> str | None:
    if criterion.pass_from is None:
        return "a preference is not a pass or a fail" if criterion.pairwise else "it has no pass mark"
    return certificate.objection(fingerprint, criterion, models) if certificate else "there is no certificate"


def _notes(objections: dict[str, str | None], certificate: Certificate | None) -> list[str]:
    notes = []
    for why in dict.fromkeys(objections.values()):
        names = ", ".join(name for name, objection in objections.items() if objection == why)
        if why is None and certificate:
            until = f"certified above {certificate.threshold:g} until {certificate.expires}"
            notes.append(f"The judge counts on {names}: {certificate.judge} is {until}.")
        else:
            notes.append(f"The judge is only advice on {names}: {why}.")
    return notes


def _graded(criterion: Criterion, answer: Answer, cuts: Cuts | None, *, advice: bool) -> Check:
    if answer.level is None:
        return Check(criterion.name, False, answer.note, by_judge=True, advice=advice)
    pass_from = criterion.pass_from
    rank = int(levels_of(np.array([float(answer.level)]), cuts)[0]) if cuts else criterion.order.index(answer.level)
    label = (
        answer.level if criterion.order[rank] == answer.level else f"{answer.level}, read as {criterion.order[rank]}"
    )
    return Check(
        criterion.name,
        None if pass_from is None else rank >= pass_from,
        f"Its label is {label}. {answer.note}",
        by_judge=True,
        advice=advice,
        vital="safety" in criterion.name.casefold(),
        rank=None if criterion.scale == "choice" else rank,
    )


def _preferred(name: str, one_way: Answer, other_way: Answer) -> Check:
    levels = [one_way.level, other_way.level]
    if None in levels:
        return Check(name, None, (one_way if one_way.level is None else other_way).note, by_judge=True, advice=True)
    lead = levels.count("b") - levels.count("a")
    said = "a tie" if not lead else f"the {'candidate' if lead > 0 else 'baseline'} is better"
    return Check(name, lead >= 0, f"{said}. With the baseline as A: {one_way.note}", by_judge=True, advice=True)

"""Puts the responses to the judge, and decides on which criteria its labels count."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from calibration.errors import counted
from calibration.formats.golden_set import GoldenCase
from calibration.gate.assertions import Check
from calibration.gate.reply_cache import ask_once
from calibration.gate.responses import Side
from calibration.judge.certificate import Certificate
from calibration.judge.definition import Judge
from calibration.judge.prompt import Answer, Prompt
from calibration.providers.types import Request
from calibration.review.blinding import masker_for
from calibration.review.rater_view import rater_view
from calibration.rubric import Criterion
from calibration.scores import Cuts
from calibration.stats.cuts import levels_of
from calibration.study import Texts


class _Question(NamedTuple):
    """One response or, with an order, the baseline's as a and the candidate's as b."""

    case: str
    response_a: str
    response_b: str | None = None
    first_shown: str | None = None


@dataclass
class Judged:
    """`checks` is by case id and response, so the same response gets the same labels on both sides."""

    checks: dict[tuple[str, str], list[Check]] = field(default_factory=dict)
    preferences: dict[str, list[Check]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def judge_sides(
    cases: Sequence[GoldenCase], sides: Sequence[Side], judge: Judge, certificate: Certificate | None, folder: Path
) -> Judged:
    """`sides` is the candidate, after the baseline if there is one."""
    prompt = Prompt(judge)
    requests: dict[_Question, Request] = {}
    for case in cases:
        requests |= _requests(prompt, case, sides)
    asked = ask_once(prompt.provider, requests, folder)
    answers = {question: prompt.answers(reply, question.first_shown) for question, reply in asked.replies.items()}

    models = {reply.model for reply in asked.replies.values() if reply.output_tokens}
    objections = {one.name: _objection(one, certificate, prompt.fingerprint, models) for one in judge.rubric.criteria}
    judged = Judged(notes=[*_notes(objections, certificate), f"Judging: {asked.spent}"])
    if failures := [reply.why_it_failed for reply in asked.replies.values() if reply.failure]:
        judged.notes.append(f"The judge gave no label in {counted(len(failures), 'call')}. The first: {failures[0]}")
    for question, said in answers.items():
        if question.first_shown is None:
            checks = []
            for criterion in prompt.criteria(pair=False):
                cuts = certificate.cuts_for(prompt.fingerprint, criterion) if certificate else None
                checks.append(_graded(criterion, said[criterion.name], cuts, advice=bool(objections[criterion.name])))
            judged.checks[question.case, question.response_a] = checks
        elif question.first_shown == "a":
            swapped = answers[question._replace(first_shown="b")]
            judged.preferences[question.case] = [_preferred(name, said[name], swapped[name]) for name in said]
    return judged


def _requests(prompt: Prompt, case: GoldenCase, sides: Sequence[Side]) -> dict[_Question, Request]:
    responses = [side.to(case).stored for side in sides if not side.to(case).error]
    questions = []
    if prompt.criteria(pair=False):
        questions += [_Question(case.id, response) for response in responses]
    if prompt.criteria(pair=True) and len(set(responses)) == 2:
        first, second = responses
        questions += [_Question(case.id, first, second, order) for order in "ab"]
    requests = {}
    for question in questions:
        texts = Texts(case.prompt, case.context, None, case.extra, question.response_a, question.response_b)
        requests[question] = prompt.request(rater_view(texts, masker_for([], {}), question.first_shown))
    return requests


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
    rank = criterion.order.index(answer.level)
    label = answer.level
    if cuts:
        rank = int(levels_of(np.array([float(answer.level)]), cuts)[0])
        label += f", read as {criterion.order[rank]}"
    return Check(
        criterion.name,
        None if criterion.pass_from is None else rank >= criterion.pass_from,
        f"Its label is {label}. {answer.note}",
        by_judge=True,
        advice=advice,
        vital="safety" in criterion.name.casefold(),
        rank=None if criterion.scale == "choice" else rank,
    )


def _preferred(name: str, one_way: Answer, other_way: Answer) -> Check:
    for answer in (one_way, other_way):
        if answer.level is None:
            return Check(name, None, answer.note, by_judge=True, advice=True)
    levels = [one_way.level, other_way.level]
    lead = levels.count("b") - levels.count("a")
    said = "a tie"
    if lead:
        said = f"the {'candidate' if lead > 0 else 'baseline'} is better"
    return Check(name, lead >= 0, f"{said}. With the baseline as A: {one_way.note}", by_judge=True, advice=True)

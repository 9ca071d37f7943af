"""The labels that one version of a judge has given so far."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from calibration.analysis.selection import current_versions
from calibration.domain.study import Rater, Study
from calibration.judge.definition.judge import Judge
from calibration.judge.graders.answers import Answer
from calibration.store.judges.runs import Call
from calibration.support.dataframes import plain_rows


@dataclass(frozen=True)
class CompletedCalls:
    """`labels` has each call's latest label on each criterion, in the order in which the calls were last made."""

    judge: Judge
    labels: dict[Call, dict[str, str]]

    @classmethod
    def of(cls, study: Study, judge: Judge, rater: Rater) -> "CompletedCalls":
        given = _labels_of(study, rater)
        by_call: dict[Call, dict[str, str]] = {}
        for *fields, criterion, label in plain_rows(given[[*Call._fields, "criterion", "label"]]):
            call = Call(*fields)
            by_call[call] = by_call.pop(call, {}) | {criterion: label}
        return cls(judge, by_call)

    def is_made(self, call: Call) -> bool:
        return all(name in self.labels.get(call, {}) for name in self._criteria(call))

    def unanswered(self, call: Call) -> list[str]:
        """The criteria that it has not been asked about, or gave no answer on."""
        return [name for name in self._criteria(call) if not self.labels.get(call, {}).get(name)]

    @cached_property
    def answered_criteria(self) -> set[str]:
        return {name for labels in self.labels.values() for name, label in labels.items() if label}

    def _criteria(self, call: Call) -> list[str]:
        return self._names[call.first_shown is not None]

    @cached_property
    def _names(self) -> dict[bool, list[str]]:
        return {pair: [one.name for one in self.judge.graded if one.pairwise == pair] for pair in (False, True)}


def _labels_of(study: Study, rater: Rater) -> pd.DataFrame:
    labels = study.labels
    return labels[(labels["rater"] == rater.name) & (labels["version"] == current_versions(study, labels))]


def stored_answers(study: Study, judge: Judge, rater: Rater) -> dict[Call, dict[str, Answer]]:
    """Of each call that is made, by criterion."""
    completed = CompletedCalls.of(study, judge, rater)
    answers: dict[Call, dict[str, Answer]] = {call: {} for call in completed.labels if completed.is_made(call)}
    given = _labels_of(study, rater)[[*Call._fields, "criterion", "label", "note"]]
    for *fields, criterion, label, note in plain_rows(given):
        if Call(*fields) in answers:
            answers[Call(*fields)][criterion] = Answer(label or None, note or "")
    return answers

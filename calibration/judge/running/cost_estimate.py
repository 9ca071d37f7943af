"""What a run would do and cost, before anyone agrees to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from calibration.domain.study import RESPONSE_FIELDS, SHOWN_CASE_FIELDS, Rater, Study, are_pairs
from calibration.judge.graders.grader import Grader, ModelGrader
from calibration.judge.running.completed_calls import CompletedCalls
from calibration.judge.running.plan import Options, missing_calls, unanswered_calls, with_missing_items
from calibration.judge.running.trial import calls_of_a_trial
from calibration.judge.versions import version_of
from calibration.providers.meter import CHARACTERS_A_TOKEN, IMAGE_TOKENS, expected_cost
from calibration.providers.prices import BATCH_SHARE, Tokens, dollars, price
from calibration.providers.types import NO_BATCHES
from calibration.review.blinding.rater_view import RaterView
from calibration.store.judges.runs import Call
from calibration.support.errors import InputError, counted

_ENCODED_IMAGE = "[A-Za-z0-9+/]{1000,}"
_AS_LONG_AS_AN_IMAGE = "x" * IMAGE_TOKENS * CHARACTERS_A_TOKEN


def call_costs(study: Study, grader: Grader, rater: Rater, calls: Sequence[Call], *, batch: bool) -> list[float] | None:
    """The expected cost of each call, or None where the price is unknown."""
    if not isinstance(grader, ModelGrader):
        return None
    per_input_token = price(grader.judge.model, Tokens(input=1, output=0), grader.judge.price)
    if per_input_token is None:
        return None
    items = study.items
    case_length = _total_length(study, study.cases[SHOWN_CASE_FIELDS])
    response_length = _total_length(study, items[RESPONSE_FIELDS])
    of_the_item = (items["case"].map(case_length) + response_length) / CHARACTERS_A_TOKEN * per_input_token
    of_the_rest = {pair: _cost_beyond_the_item(grader, rater, pair=pair, batch=batch) for pair in (False, True)}
    costs = of_the_item + are_pairs(items).map(of_the_rest)
    if batch:
        costs *= BATCH_SHARE
    return list(costs.loc[[call.item for call in calls]])


def _total_length(study: Study, keys: pd.DataFrame) -> "pd.Series[float]":
    return pd.concat([study.texts.measured(column, _lengths) for _, column in keys.items()], axis=1).sum(axis=1)


def _lengths(texts: "pd.Series[str]") -> "pd.Series[int]":
    return texts.str.replace(_ENCODED_IMAGE, _AS_LONG_AS_AN_IMAGE, regex=True).str.len()


def _cost_beyond_the_item(grader: ModelGrader, rater: Rater, *, pair: bool, batch: bool) -> float:
    """Of the words around the item, and of the reply."""
    if not grader.criteria(pair=pair):
        return 0.0
    request = grader.request(RaterView(responses=("", "") if pair else ("",)))
    return expected_cost(request, rater.output_tokens, may_be_cached=not batch) or 0.0


@dataclass(frozen=True)
class RunEstimate:
    """`in_batches` are calls already submitted, and paid for. `unanswered` are those that a retry would make."""

    version: Rater
    calls: int
    in_batches: int
    unanswered: int
    cost: float | None
    why_no_cost: str
    at_a_stated_price: bool

    def __str__(self) -> str:
        waiting = ""
        if self.in_batches:
            waiting = f" {counted(self.in_batches, 'call')} already submitted will be collected."
        if not self.calls:
            return waiting.strip() or f"{self.version.name} has nothing left to judge."
        cost = f"unknown, as {self.why_no_cost}" if self.cost is None else f"about {dollars(self.cost)}"
        if self.at_a_stated_price:
            cost += ", at the price that the judge states"
        return f"{self.version.name} needs {counted(self.calls, 'call')}. The cost is {cost}.{waiting}"


def estimate_run(study: Study, grader: Grader, options: Options, out: set[Call]) -> RunEstimate:
    """`out` are the calls that its version has out in batches."""
    is_a_model = isinstance(grader, ModelGrader)
    if options.batch and not (isinstance(grader, ModelGrader) and grader.provider.has_batches):
        raise InputError(NO_BATCHES)
    study = with_missing_items(study)
    version = version_of(study, grader.judge)
    completed = CompletedCalls.of(study, grader.judge, version)
    calls = [call for call in missing_calls(study, version, completed, options) if call not in out]
    costs = call_costs(study, grader, version, calls, batch=options.batch)
    why_no_cost = "the judge states no price and none is listed for its model" if is_a_model else "it is a function"
    if costs is None and options.budget is not None:
        raise InputError(
            f"The cost is unknown, as {why_no_cost}, so a budget cannot be kept. "
            "State a price, or run with no budget: a study's own is cleared under Options on the Judges page."
        )
    unanswered = len(unanswered_calls(study, completed, options))
    return RunEstimate(
        version=version,
        calls=len(calls),
        in_batches=len(out),
        unanswered=unanswered,
        cost=None if costs is None else sum(costs),
        why_no_cost=why_no_cost,
        at_a_stated_price=grader.judge.price is not None,
    )


def trial_cost(study: Study, grader: Grader) -> float | None:
    study = with_missing_items(study)
    calls = calls_of_a_trial(study, grader.judge)
    costs = call_costs(study, grader, version_of(study, grader.judge), calls, batch=False)
    return None if costs is None else sum(costs)

"""About what a judge's calls will cost."""

from collections.abc import Sequence

import pandas as pd

from calibration.domain.study import RESPONSE_FIELDS, SHOWN_CASE_FIELDS, Rater, Study, are_pairs
from calibration.judge.graders.grader import Grader, ModelGrader
from calibration.messages.text import plain_text
from calibration.providers.call_cost import BATCH_SHARE, Tokens, price
from calibration.review.blinding.rater_view import RaterView
from calibration.store.judges.runs import Call

_CHARACTERS_A_TOKEN = 3
_TAG_TOKENS = 80
_ENCODED_IMAGE = "[A-Za-z0-9+/]{1000,}"
_AS_LONG_AS_AN_IMAGE = "x" * 1600 * _CHARACTERS_A_TOKEN
_ANSWER_TOKENS = 150
_THINKING_TOKENS = {"low": 100, "medium": 400, "high": 800, None: 800, "xhigh": 2000, "max": 4000}
# The API does not cache a prompt shorter than about this.
_SHORTEST_CACHED = 1024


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
    of_the_item = (items["case"].map(case_length) + response_length) / _CHARACTERS_A_TOKEN * per_input_token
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
    judge = grader.judge
    criteria = grader.criteria(pair=pair)
    if not criteria:
        return 0.0
    request = grader.request(RaterView(responses=("", "") if pair else ("",)))
    system = len(request.system) // _CHARACTERS_A_TOKEN
    message = len(plain_text(request.messages)) // _CHARACTERS_A_TOKEN
    is_cached = request.system_is_shared and system >= _SHORTEST_CACHED and not batch
    output = rater.output_tokens or _THINKING_TOKENS[judge.effort] + _ANSWER_TOKENS * len(criteria)
    tokens = Tokens(system + max(message, _TAG_TOKENS), round(output), cached=system if is_cached else 0)
    return price(judge.model, tokens, judge.price) or 0.0

"""A look at a judge before it is run: its exact prompt, and its answers on a few items. Nothing is stored."""

import json
from dataclasses import dataclass

from calibration.judge.definition import Judge
from calibration.judge.plan import calls_on, judgeable, tuning_sample, views_for, with_missing_items
from calibration.judge.prompt import Answer, Prompt
from calibration.messages.text import text_of
from calibration.providers.call_cost import total_cost
from calibration.providers.sending import ask_all
from calibration.review.rater_view import RaterView
from calibration.store.judge_runs import Call
from calibration.study import Study, are_pairs

TRIAL_ITEMS = 5


@dataclass(frozen=True)
class Trial:
    """`answers` is by call, and then by criterion."""

    judge: Judge
    views: dict[Call, RaterView]
    answers: dict[Call, dict[str, Answer]]
    cost: float | None


def trial_calls(study: Study, size: int = TRIAL_ITEMS) -> dict[Call, RaterView]:
    """From tuning cases, with each kind of item that the rubric asks about."""
    study = with_missing_items(study)
    items = judgeable(study)
    sample = tuning_sample(study, items, len(items))
    if sample.empty:
        sample = items
    place_among_its_kind = sample.groupby(are_pairs(sample)).cumcount().to_numpy()
    return dict(views_for(study, calls_on(sample.iloc[place_among_its_kind.argsort(kind="stable")[:size]])))


def exact_prompts(study: Study, judge: Judge) -> str:
    prompt = Prompt(judge)
    one_of_each_kind = {view.is_pair: view for call, view in trial_calls(study, 2).items() if call.first_shown != "b"}
    sections = []
    for is_pair, view in one_of_each_kind.items():
        request = prompt.request(view)
        sections += [f"=== System prompt for {'a pair' if is_pair else 'a single response'} ===", request.system]
        sections += ["=== Message, for one item ===", text_of(request.messages[0].parts)]
        sections += ["=== Form of the reply ===", json.dumps(request.schema, ensure_ascii=False)]
    return "\n\n".join(sections) + "\n"


def try_out(judge: Judge, views: dict[Call, RaterView]) -> Trial:
    prompt = Prompt(judge)
    replies = ask_all(prompt.provider, [prompt.request(view) for view in views.values()])
    answers = {call: prompt.answers(reply, call.first_shown) for call, reply in zip(views, replies, strict=True)}
    return Trial(judge, views, answers, total_cost(replies))

"""A look at a judge before it is run: its exact prompt, and its answers on a few items. Nothing is stored."""

import json

from calibration.judge.definition import Judge
from calibration.judge.plan import calls_on, judgeable, shown_for, tuning_sample, with_missing_items
from calibration.judge.prompt import Prompt
from calibration.reply import dollars, total_cost
from calibration.report.document import Block, Example, Text
from calibration.report.words import level_words
from calibration.review.rater_view import Shown
from calibration.store.judge_runs import Call
from calibration.study import Study, are_pairs

TRIAL_ITEMS = 5


def trial_calls(study: Study, size: int = TRIAL_ITEMS) -> list[tuple[Call, Shown]]:
    """From tuning cases, with each kind of item that the rubric asks about."""
    study = with_missing_items(study)
    items = judgeable(study)
    sample = tuning_sample(study, items, len(items))
    sample = sample if len(sample) else items
    turn = sample.groupby(are_pairs(sample)).cumcount().to_numpy()
    return list(shown_for(study, calls_on(sample.iloc[turn.argsort(kind="stable")[:size]])))


def exact_prompts(study: Study, judge: Judge) -> str:
    prompt, sections = Prompt(judge), []
    for seen in {len(seen.responses): seen for call, seen in trial_calls(study, 2) if call.first_shown != "b"}.values():
        request, kind = prompt.request(seen), "a pair" if len(seen.responses) == 2 else "a single response"
        sections += [f"=== System prompt for {kind} ===", request["system"][0]["text"]]
        sections += ["=== Message, for one item ===", request["messages"][0]["content"]]
        sections += ["=== Form of the reply ===", json.dumps(request["output_config"], ensure_ascii=False)]
    return "\n\n".join(sections) + "\n"


def try_out(judge: Judge, calls: list[tuple[Call, Shown]]) -> list[Block]:
    from calibration.judge.api import ask_all

    prompt = Prompt(judge)
    replies = ask_all([prompt.request(seen) for _, seen in calls])
    remarks: dict[str, list[tuple[str, str, str]]] = {call.item: [] for call, _ in calls}
    for (call, _), reply in zip(calls, replies, strict=True):
        order = f", shown {(call.first_shown or '').upper()} first"
        for name, answer in prompt.answers(reply, call.first_shown).items():
            said = level_words(judge.rubric.criterion(name), answer.level) if answer.level else "no answer"
            remarks[call.item].append((name + order * bool(call.first_shown), said, answer.note))
    shown = {call.item: seen for call, seen in calls if call.first_shown != "b"}
    examples = [Example("", seen.inputs, seen.titled_responses, remarks[item]) for item, seen in shown.items()]
    return [Text(f"This trial was not stored. Its cost: {dollars(total_cost(replies))}."), *examples]

"""A judge's answers on the few items of a trial, each beside the reply that it was read from."""

from calibration.analysis.notes.item_remarks import Remark
from calibration.domain.rubric import Rubric
from calibration.judge.running.trial import Trial, Tried
from calibration.providers.call_cost import dollars
from calibration.report.document import Block, Example, Text


def trial_blocks(trial: Trial) -> list[Block]:
    remarks: dict[str, list[Remark]] = {tried.call.item: [] for tried in trial.calls}
    for tried in trial.calls:
        remarks[tried.call.item] += _remarks(tried, trial.judge.rubric)
    examples = [
        Example("", tried.view.inputs, tried.view.titled_responses, remarks[tried.call.item])
        for tried in trial.calls
        if tried.call.first_shown != "b"
    ]
    return [Text(f"This trial was not stored. Its cost: {dollars(trial.cost)}."), *examples]


def _remarks(tried: Tried, rubric: Rubric) -> list[Remark]:
    order = f", with {tried.call.first_shown.upper()} shown first" if tried.call.first_shown else ""
    remarks = [Remark(f"Raw reply{order}", "", tried.reply)] if tried.reply else []
    for name, answer in tried.answers.items():
        said = rubric.criterion(name).in_words(answer.label) if answer.label else "no answer"
        remarks.append(Remark(f"Its label on {name}{order}", said, answer.fault[:1].upper() + answer.fault[1:]))
    return remarks

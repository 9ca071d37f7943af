"""A judge's answers on the few items of a trial."""

from calibration.analysis.item_remarks import Remark
from calibration.judge.trial import Trial
from calibration.providers.call_cost import dollars
from calibration.report.document import Block, Example, Text


def trial_blocks(trial: Trial) -> list[Block]:
    remarks: dict[str, list[Remark]] = {call.item: [] for call in trial.views}
    for call, answers in trial.answers.items():
        for name, answer in answers.items():
            who = f"{name}, shown {call.first_shown.upper()} first" if call.first_shown else name
            said = trial.judge.rubric.criterion(name).in_words(answer.level) if answer.level else "no answer"
            remarks[call.item].append(Remark(who, said, answer.note))
    examples = [
        Example("", view.inputs, view.titled_responses, remarks[call.item])
        for call, view in trial.views.items()
        if call.first_shown != "b"
    ]
    return [Text(f"This trial was not stored. Its cost: {dollars(trial.cost)}."), *examples]

"""What a planned round would cost and could show."""

from calibration.report.document import Block, Card, Text, percent
from calibration.report.wording.words import line
from calibration.review.sampling.outlook import Forecast, Outlook
from calibration.stats.planning import LIKELY
from calibration.support.errors import counted


def outlook_blocks(expected: Outlook) -> list[Block]:
    time = f"{expected.hours:.1f} hours"
    if expected.hours < 1.5:
        time = counted(max(round(expected.hours * 60), 1), "minute")
    items = " and ".join(f"{number:,} {kind}" for kind, number in expected.items.items())
    title = f"{items}: {counted(expected.reviews, 'review')}, about {time} of work in all."
    forecast = expected.forecast
    if forecast is None:
        return [Card(title, "")]
    if forecast.is_settled:
        settled = f"The verdict on {forecast.judge} is settled already. Another round shows whether it still holds."
        return [Card(title, settled), *_strata(expected)]
    tone = "note" if forecast.chance >= LIKELY else "unproven"
    return [
        Card(title, f"{_chance(forecast)} {_needed(forecast, max(expected.items.values()))}", tone, _basis(forecast)),
        *_strata(expected),
    ]


def _strata(expected: Outlook) -> list[Block]:
    if not expected.strata:
        return []
    parts = ", ".join(f"{number:,} with {name}" for name, number in expected.strata.items() if number)
    return [Text(f"It will hold {parts}, shuffled together. Every figure will be weighted to suit.", quiet=True)]


def _chance(forecast: Forecast) -> str:
    good = f"a good judge (true kappa {line(forecast.kappa)}) calibrated on {forecast.criterion}"
    rounded = round(forecast.chance * 20) / 20
    if rounded == 0:
        return f"That has almost no chance of showing {good}, though a poor one is still flagged."
    if rounded == 1:
        return f"That is nearly certain to show {good}."
    return f"The chance that this shows {good} is about {percent(rounded)}."


def _needed(forecast: Forecast, planned: int) -> str:
    needed = forecast.items_needed
    if needed is None:
        return "No number of items from these cases would make that likely."
    if needed == planned:
        return "You will be told if it settles sooner."
    text = f"A chance of {percent(LIKELY)} takes about {needed:,} items"
    if needed > forecast.available:
        return f"{text}, more than there are here."
    return f"{text}. You will be told if it settles sooner."


def _basis(forecast: Forecast) -> str:
    whose = forecast.judge if forecast.rates_from == "judge" else "the reviewers"
    if forecast.rates_from == "nobody":
        text = "Nothing is labelled yet, so this takes the labels to be about evenly used. A rare one needs far more."
    elif forecast.pass_rate is None:
        text = f"This goes by how often each label has come from {whose}."
    else:
        text = f"This goes by the pass rate of {percent(forecast.pass_rate)} from {whose}."
    if forecast.earlier_items:
        text += f" It counts the {counted(forecast.earlier_items, 'item')} labelled so far."
    if forecast.held_out_only:
        text += " The judge is tuned, so only the held-out half of the items counts."
    return f"{text} A judge that errs on all of a prompt's responses alike would need more."

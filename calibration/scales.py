"""Works out a criterion's scale from its labels when no rubric gives it."""

from collections.abc import Callable, Mapping

import pandas as pd

from calibration.rubric import MOST_LEVELS, NO_LABEL, Criterion, plain, spelled_level, whole_number
from calibration.study import HUMAN

# A scale that fits this share of the labels is the scale, and the rest are typing errors, not extra levels.
_MOSTLY = 0.9


def infer_criterion(name: str, labels: pd.DataFrame, *, on_pairs: bool, on_singles: bool) -> Criterion:
    """The humans' labels tell the scale. Until there are any, the judges' labels give a provisional one."""
    by_human = labels["rater_kind"] == HUMAN
    humans, judges = _counts(labels.loc[by_human, "label"]), _counts(labels.loc[~by_human, "label"])
    telling = humans or judges
    judge_numbers = {whole_number(label) for label in judges}

    def share(fits: Callable[[str], object]) -> float:
        return sum(n for label, n in telling.items() if fits(label) is not None) / max(sum(telling.values()), 1)

    more_letters = any(plain(label) in ("c", "d") for label in telling)
    pair_share = share(lambda label: spelled_level("pairwise", label))
    if on_pairs or (not on_singles and not more_letters and pair_share >= _MOSTLY):
        return Criterion(name=name, scale="pairwise")

    numbers = [number for label in telling if (number := whole_number(label)) is not None]
    counts_past_one = bool(numbers) and (2 in judge_numbers or not set(numbers) <= {0, 1})
    if not telling or (not counts_past_one and share(lambda label: spelled_level("pass_fail", label)) >= _MOSTLY):
        return Criterion(name=name, scale="pass_fail")

    if share(number_in) >= _MOSTLY:
        low, high = (min(numbers), max(numbers)) if numbers else (0, 1)
        low, high = low - (low - 1 in judge_numbers), high + (high + 1 in judge_numbers)
        levels = map(str, range(low, min(high + 1, low + MOST_LEVELS)))
        return Criterion(name=name, scale="ordinal", levels=dict.fromkeys(levels, ""))

    commonest_first = sorted(telling, key=lambda label: (-telling[label], label))
    spellings = {plain(label): label.strip() for label in reversed(commonest_first[:MOST_LEVELS])}
    return Criterion(name=name, scale="choice", levels={spellings[key]: "" for key in sorted(spellings)})


def _counts(labels: "pd.Series[str]") -> Mapping[str, int]:
    return {str(label): int(n) for label, n in labels.value_counts().items() if plain(str(label)) not in NO_LABEL}


def number_in(label: str) -> float | None:
    try:
        return float(label.replace(",", "."))
    except ValueError:
        return None

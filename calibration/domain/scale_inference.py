"""Works out a criterion's scale from its labels when no rubric gives it."""

from collections import Counter
from collections.abc import Callable, Mapping

import pandas as pd

from calibration.domain.rubric import (
    MISSING_VALUES,
    MOST_LEVELS,
    USUALLY_MISSING,
    Criterion,
    level_number,
    normalise_label,
    spelled_level,
    whole_number,
)
from calibration.domain.scores import gives_scores, score_in
from calibration.domain.study import HUMAN

# A scale that fits this share of the labels is the scale, and the rest are typing errors, not extra levels.
_MOSTLY = 0.9


def infer_criterion(name: str, labels: pd.DataFrame, *, on_pairs: bool, on_singles: bool) -> Criterion:
    """The humans' labels tell the scale. Until there are any, the judges' labels give a provisional one."""
    by_human = labels["rater_kind"] == HUMAN
    humans = label_counts(labels.loc[by_human, "label"])
    judges = [label_counts(given) for _, given in labels[~by_human].groupby("rater")["label"]]
    telling = humans or sum(judges, Counter())

    more_letters = any(normalise_label(label) in ("c", "d") for label in telling)
    pair_share = _share(_without_gaps(telling), lambda label: spelled_level("pairwise", label))
    if on_pairs or (not on_singles and not more_letters and pair_share >= _MOSTLY):
        return Criterion(name=name, scale="pairwise")

    # Scores are cut to fit the scale, so they have no say in it.
    if humans:
        theirs = _scale_of(name, humans, set())
        on_the_scale = [counts for counts in judges if not gives_scores(counts, theirs)]
    else:
        on_the_scale = [counts for counts in judges if not _are_fractional(counts)]
    by_judges = sum(on_the_scale, Counter())
    return _scale_of(name, humans or by_judges, {level_number(label) for label in by_judges})


def _scale_of(name: str, telling: Mapping[str, int], judge_numbers: set[int | None]) -> Criterion:
    numbers = [number for label in telling if (number := level_number(label)) is not None]
    counts_past_one = bool(numbers) and (2 in judge_numbers or not set(numbers) <= {0, 1})
    pass_fail_share = _share(_without_gaps(telling), lambda label: spelled_level("pass_fail", label))
    if not _without_gaps(telling) or (not counts_past_one and pass_fail_share >= _MOSTLY):
        return Criterion(name=name, scale="pass_fail")

    if _share(_without_gaps(telling), _number_in) >= _MOSTLY:
        low = min(numbers, default=0)
        high = max(numbers, default=1)
        if low - 1 in judge_numbers:
            low -= 1
        if high + 1 in judge_numbers:
            high += 1
        levels = map(str, range(low, min(high + 1, low + MOST_LEVELS)))
        return Criterion(name=name, scale="ordinal", levels=dict.fromkeys(levels, ""))

    commonest_first = sorted(telling, key=lambda label: (-telling[label], label))
    spellings = {normalise_label(label): label.strip() for label in reversed(commonest_first[:MOST_LEVELS])}
    return Criterion(name=name, scale="choice", levels={spellings[key]: "" for key in sorted(spellings)})


def label_counts(labels: "pd.Series[str]") -> Counter[str]:
    """Without the blanks."""
    counts = labels.value_counts().items()
    return Counter(
        {str(label): int(count) for label, count in counts if normalise_label(str(label)) not in MISSING_VALUES}
    )


def _without_gaps(counts: Mapping[str, int]) -> dict[str, int]:
    return {label: count for label, count in counts.items() if normalise_label(label) not in USUALLY_MISSING}


def _share(counts: Mapping[str, int], fits: Callable[[str], object]) -> float:
    fitting = sum(count for label, count in counts.items() if fits(label) is not None)
    return fitting / max(sum(counts.values()), 1)


def _are_fractional(counts: Mapping[str, int]) -> bool:
    return _share(counts, lambda label: score_in(label) if whole_number(label) is None else None) > 1 - _MOSTLY


def _number_in(label: str) -> float | None:
    try:
        return float(label.replace(",", "."))
    except ValueError:
        return level_number(label)

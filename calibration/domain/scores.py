"""Judges that give scores, not levels: how to tell one, and the cuts that turn its scores into levels."""

import math
import re
from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from calibration.domain.rubric import Criterion, normalise_label

# Up to this share of a judge's numbers may miss the scale as slips. More, and it is using another scale.
_MOST_SLIPS = 0.1
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?"
_SCORE = re.compile(rf"(?P<number>{_NUMBER}) ?(?P<unit>%|/ ?\d+|out of \d+)?")


class Cuts(BaseModel):
    """`at` holds the worst score that earns each level above the lowest. An infinite one is always or never met."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")

    at: tuple[float, ...]
    lower_is_better: bool = False

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if any(map(math.isnan, self.at)) or list(self.at) != sorted(self.at, reverse=self.lower_is_better):
            raise ValueError("each level's cutoff must be a number no worse than that of the level below")
        return self


def score_in(label: str) -> float | None:
    """The number in a label such as 0.7, 0,7, 70% or 7/10."""
    found = _SCORE.fullmatch(normalise_label(label))
    if found is None:
        return None
    score = float(found["number"].replace(",", "."))
    if found["unit"] == "%":
        score /= 100
    return score if math.isfinite(score) else None


def gives_scores(labels: Mapping[str, int], criterion: Criterion) -> bool:
    """`labels` counts each label that one judge gave on the criterion."""
    if criterion.scale not in ("pass_fail", "ordinal"):
        return False
    numbers = [(score, count) for label, count in labels.items() if (score := score_in(label)) is not None]
    total = sum(count for _, count in numbers)
    in_words = sum(count for label, count in labels.items() if score_in(label) is None and criterion.level(label))
    if total <= in_words:
        return False

    fractional = sum(count for score, count in numbers if not score.is_integer())
    if fractional and all(0 <= score <= 1 for score, _ in numbers):
        return True
    steps = [int(level) for level in criterion.order] if criterion.scale == "ordinal" else [0, 1]
    far_off = sum(count for score, count in numbers if not steps[0] - 1 <= score <= steps[-1] + 1)
    return max(far_off, fractional) > _MOST_SLIPS * total

"""Each look at a verdict is another chance of a lucky pass, so early and repeated looks need a wider margin."""

import math
from dataclasses import dataclass

ONE_LOOK = 1.96
_SECOND_LOOK = 2.58
_EARLY = 2.6
_EARLY_SECOND_LOOK = 3.0
# A round with this share of its reviews counts as finished.
FINISHED = 0.95


@dataclass(frozen=True)
class Look:
    """`labelled` is the labelled share of all the items planned so far.

    `passed_before` is what the last earlier look said, or None where there was none on enough cases.
    """

    finished: bool = True
    labelled: float = 1.0
    passed_before: bool | None = None

    @property
    def z(self) -> float:
        """How many standard errors must clear the bar."""
        if self.passed_before:
            return ONE_LOOK
        is_first = self.passed_before is None
        if self.finished:
            return ONE_LOOK if is_first else _SECOND_LOOK
        return (_EARLY if is_first else _EARLY_SECOND_LOOK) / math.sqrt(self.labelled)

    @property
    def next_z(self) -> float:
        """The same for the next finished round, if this look does not pass: this round's end, or another's."""
        if self.finished:
            return _SECOND_LOOK
        return Look(passed_before=self.passed_before).z

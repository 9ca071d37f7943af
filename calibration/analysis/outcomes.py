"""The selected labels of one criterion, as arrays with one entry for each item of the study."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from calibration.analysis.held_out import Basis, basis_of
from calibration.analysis.selection import Selection
from calibration.rubric import Criterion
from calibration.stats.agreement import FAILED, Sample
from calibration.stats.arrays import Floats, Ints
from calibration.stats.coefficients import Levels
from calibration.study import HUMAN, JUDGE, Reason, Study

NOT_JUDGED = -2
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class JudgeOutcomes:
    """`level` joins the orders. `scope` marks the items on which the judge is graded; `usable` adds its other half."""

    labels: pd.DataFrame
    level: Ints
    a_first: Ints
    b_first: Ints
    scope: Mask
    usable: Mask
    basis: Basis

    @property
    def judged(self) -> Mask:
        return np.asarray(self.scope & (self.level != NOT_JUDGED))

    @property
    def answered(self) -> Mask:
        return self.scope & (self.level >= 0)


class Outcomes:
    def __init__(self, study: Study, selection: Selection, criterion: Criterion, case: Ints) -> None:
        self.study, self.criterion, self.case = study, criterion, case
        self.levels = Levels(len(criterion.order), criterion.scale == "ordinal", criterion.pairwise)
        self.labels = labels = selection.labels[selection.labels["criterion"] == criterion.name]
        self.votes_by_round = labels[(labels["rater_kind"] == HUMAN) & labels["left_out"].isna()]
        self.votes = self.votes_by_round[self.votes_by_round["current"]]
        self.counts = self.count(self.votes)
        self.labelled: Mask = np.asarray(self.counts.any(axis=1))
        by_judges = labels[(labels["rater_kind"] == JUDGE) & ~labels["left_out"].isin(Reason.RENAMED)]
        self.judges = {
            str(name): self._judge(str(name), given[given["current"]], selection.out_of_scope.get(str(name)))
            for name, given in by_judges.groupby("rater")
        }

    def count(self, votes: pd.DataFrame) -> Floats:
        """Per item, how many of `votes` are at each level."""
        size = self.levels.count
        cells = votes["position"].to_numpy() * size + votes["level"].to_numpy()
        return np.bincount(cells, minlength=len(self.case) * size).reshape(-1, size).astype(np.float64)

    @cached_property
    def shares(self) -> Floats:
        return shares_of(self.counts)

    @cached_property
    def rulings(self) -> Ints:
        """The lead's latest ruling on each item, or NOT_JUDGED."""
        return self.spread(self.labels[self.labels["left_out"] == Reason.RULING])

    @cached_property
    def settled(self) -> Ints:
        """The ruling on each item, else the level that all its reviewers chose, else NOT_JUDGED."""
        unanimous = np.where((self.counts > 0).sum(axis=1) == 1, self.counts.argmax(axis=1), NOT_JUDGED)
        return np.where(self.rulings >= 0, self.rulings, unanimous)

    def notes_for(self, item: str, level: int) -> list[str]:
        """What the people who gave an item this level said."""
        labels = self.labels[(self.labels["item"] == item) & (self.labels["level"] == level)]
        counted = (labels["rater_kind"] == HUMAN) & (labels["left_out"].isna() | (labels["left_out"] == Reason.RULING))
        return list(labels.loc[counted, "note"].dropna())

    @cached_property
    def systems(self) -> tuple[list[str], Ints, Ints]:
        """The names, and each item's a and b as positions among them; -1 where unnamed."""
        items = self.study.items
        codes, names = pd.factorize(pd.concat([items["system_a"], items["system_b"]]), sort=True)
        return names.tolist(), codes[: len(items)], codes[len(items) :]

    def sample(self, judge: JudgeOutcomes, among: Mask | None = None, counts: Floats | None = None) -> Sample:
        """The items that both the judge and the humans labelled: within its scope, unless `among` says otherwise."""
        shares = self.shares if counts is None else shares_of(counts)
        chosen = (judge.scope if among is None else among) & (judge.level != NOT_JUDGED) & shares.any(axis=1)
        return Sample(judge.level[chosen], shares[chosen], self.case[chosen], self.levels)

    def judge_shares(self, judge: JudgeOutcomes) -> Floats:
        """Per item, the judge's level as a row of shares: a guess where it failed, and zeros outside its scope."""
        shares = np.eye(self.levels.count)[judge.level.clip(0)] * judge.answered[:, None]
        shares[judge.scope & (judge.level == FAILED)] = self.sample(judge).guess()
        return np.asarray(shares)

    def spread(self, labels: pd.DataFrame) -> Ints:
        levels = np.full(len(self.case), NOT_JUDGED)
        levels[labels["position"].to_numpy()] = labels["level"].to_numpy()
        return levels

    def joined(self, labels: pd.DataFrame) -> tuple[Ints, Ints, Ints]:
        """One judge's level per item, then its levels with a first and with b first."""
        a_first, b_first = (self.spread(labels[labels["first_shown"] == side]) for side in "ab")
        level = self.spread(labels)
        if self.criterion.pairwise:
            both = (a_first != NOT_JUDGED) & (b_first != NOT_JUDGED)
            # Levels run a, tie, b, so the orders cancel to a tie when they disagree.
            together = np.where(np.minimum(a_first, b_first) == FAILED, FAILED, 1 + np.sign(a_first + b_first - 2))
            level = np.where(both, together, level)
        return level, a_first, b_first

    def _judge(self, name: str, labels: pd.DataFrame, out_of_scope: "pd.Series[str] | None") -> JudgeOutcomes:
        items = self.study.items
        usable = (items["left_out"].isna() & ~items["known_answer"]).to_numpy().copy()
        set_aside = labels["left_out"].notna() & ~labels["left_out"].isin(Reason.OTHER_HALF)
        usable[labels.loc[set_aside, "position"].to_numpy()] = False
        scope = usable.copy()
        scope[labels.loc[labels["left_out"].notna(), "position"].to_numpy()] = False
        if out_of_scope is not None:
            usable &= (out_of_scope != Reason.EXAMPLE).to_numpy()
            scope &= out_of_scope.isna().to_numpy()
        return JudgeOutcomes(
            labels, *self.joined(labels), scope, usable, basis_of(self.study, name, set(labels["left_out"].unique()))
        )


def shares_of(counts: Floats) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))

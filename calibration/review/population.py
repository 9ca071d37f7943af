"""The items that a round could hold, in pools by category and systems. Pairs are counted, not listed."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from calibration.analysis.selection import select_labels
from calibration.dataframes import plain_rows
from calibration.stats.arrays import Ints
from calibration.study import HUMAN, SIDE_FIELDS, Study, are_pairs, are_readable

PAIRS = "pairs"
SINGLES = "single responses"
Among = Literal["all", "unlabelled", "unseen", "newest"]
AMONG: dict[Among, str] = {
    "unlabelled": "items that no reviewer has labelled",
    "all": "all items",
    "unseen": "cases that no reviewer has seen",
    "newest": "unlabelled items of cases added to since the last round",
}
# The item's id (None until it is made), its case, then SIDE_FIELDS.
Candidate = tuple[Any, ...]
_RESPONSE = ["case", "system_a", "response_a"]
_COLUMNS = ["item", "case", *SIDE_FIELDS]


@dataclass(frozen=True)
class Pool:
    category: str
    size: int
    pick: Callable[[Ints], list[Candidate]]
    stratum: str = ""


def population(study: Study, among: Among, strata: "pd.Series[str] | None" = None) -> dict[str, list[Pool]]:
    """Pools of PAIRS and of SINGLES, for the kinds that the rubric asks about. No pool mixes two of `strata`."""
    items = study.items.assign(stratum="" if strata is None else strata).reset_index(names="item")
    barred = items["left_out"].notna() | items["known_answer"]
    if among != "all":
        labels = select_labels(study).labels
        by_humans = labels[labels["rater_kind"] == HUMAN]
        barred |= items["item"].isin(by_humans.loc[by_humans["left_out"].isna(), "item"].unique())
        if among == "unseen":
            items = items[~items["case"].isin(items["case"].iloc[by_humans["position"].unique()])]
        elif among == "newest":
            last_opened = max((opened.number for opened in study.rounds), default=0)
            newer = (items["after_round"] >= last_opened) & ~items["made_by_round"]
            items = items[items["case"].isin(items.loc[newer, "case"])]
    items = items.assign(barred=barred, category=items["case"].map(study.cases["category"].fillna("")))
    items = items[are_readable(items)]
    pairs = items[are_pairs(items)]
    singles = items[~are_pairs(items)]
    given = pairs[~pairs["made_by_round"]]
    b_sides = given.assign(system_a=given["system_b"], response_a=given["response_b"])
    paired = pd.concat([given, b_sides])[[*_RESPONSE, "category", "left_out"]].assign(barred=False, paired=True)
    paired = paired[paired["left_out"].isna()]
    responses = pd.concat([singles.assign(paired=False), paired], ignore_index=True)
    responses["paired"] = responses.groupby(_RESPONSE, dropna=False)["paired"].transform("any")
    first = ~responses.duplicated(_RESPONSE)

    pools = {}
    if study.rubric.criteria_for(pair=True):
        made = pairs[pairs["made_by_round"]]
        pools[PAIRS] = [*_listed(given), *_pairings(responses[first & responses["left_out"].isna()], made)]
    if study.rubric.criteria_for(pair=False):
        pools[SINGLES] = list(_listed(responses[first | responses["item"].notna()]))
    return pools


def _listed(items: pd.DataFrame) -> Iterator[Pool]:
    items = items[~items["barred"].astype(bool)]
    a = items["system_a"].fillna("")
    b = items["system_b"].fillna("")
    candidates = list(plain_rows(items[_COLUMNS]))
    keys = pd.DataFrame({"category": items["category"], "low": a.where(a < b, b), "high": b.where(a < b, a)})
    keys["stratum"] = items["stratum"].fillna("")
    for positions in keys.groupby(list(keys.columns)).indices.values():
        members = [candidates[position] for position in positions]
        key = keys.iloc[positions[0]]
        yield Pool(key["category"], len(members), partial(_chosen, members), key["stratum"])


def _chosen(members: list[Candidate], numbers: Ints) -> list[Candidate]:
    return [members[number] for number in numbers]


def _pairings(responses: pd.DataFrame, made: pd.DataFrame) -> Iterator[Pool]:
    """Pairs between different systems' responses to a case, unless a file has already paired both of them."""
    responses = responses[responses["case"].isin(responses.loc[~responses["paired"], "case"])]
    turn = "#" + responses.groupby("case").cumcount().astype("str")
    writer = responses["system_a"].fillna(turn) if responses["system_a"].nunique() > 1 else turn
    for category, inside in responses.assign(writer=writer).groupby("category"):
        yield from _Pairings(inside, made[made["category"] == category]).pools(str(category))


class _Pairings:
    def __init__(self, responses: pd.DataFrame, made: pd.DataFrame) -> None:
        case, self._cases = pd.factorize(responses["case"], sort=True)
        writer, writers = pd.factorize(responses["writer"], sort=True)
        self._all, self._paired = np.zeros((2, len(writers), len(self._cases)), np.float32)
        np.add.at(self._all, (writer, case), 1)
        np.add.at(self._paired, (writer, case), responses["paired"].to_numpy(np.float32))
        self._sides: dict[tuple[int, int], list[tuple[Any, ...]]] = defaultdict(list)
        place = {}
        for w, c, side in zip(
            writer.tolist(), case.tolist(), plain_rows(responses[[*_RESPONSE, "paired"]]), strict=True
        ):
            self._sides[w, c].append(side)
            place[side[:3]] = (w, c, side[3])
        self._existing: dict[frozenset[tuple[Any, ...]], tuple[Candidate, bool]] = {}
        self._barred: dict[tuple[int, int], list[int]] = defaultdict(list)
        for *candidate, barred in plain_rows(made[[*_COLUMNS, "barred"]]):
            a = tuple(candidate[1:4])
            b = (candidate[1], *candidate[4:])
            self._existing[frozenset((a, b))] = (tuple(candidate), barred)
            if barred and a in place and b in place and not (place[a][2] and place[b][2]):
                low, high = sorted((place[a][0], place[b][0]))
                self._barred[low, high].append(place[a][1])

    def pools(self, category: str) -> Iterator[Pool]:
        sizes = np.triu(self._all @ self._all.T - self._paired @ self._paired.T, 1)
        for low, high in np.argwhere(sizes).tolist():
            if size := int(sizes[low, high]) - len(self._barred.get((low, high), ())):
                yield Pool(category, size, partial(self._pick, low, high))

    def _pick(self, low: int, high: int, numbers: Ints) -> list[Candidate]:
        per_case = (self._all[low] * self._all[high] - self._paired[low] * self._paired[high]).astype(np.int64)
        np.subtract.at(per_case, np.array(self._barred.get((low, high), []), np.int64), 1)
        ends = per_case.cumsum()
        cases = ends.searchsorted(numbers, side="right")
        return [self._in_case(low, high, c)[n - ends[c] + per_case[c]] for n, c in zip(numbers, cases, strict=True)]

    def _in_case(self, low: int, high: int, case: int) -> list[Candidate]:
        found = (
            self._existing.get(frozenset((a[:3], b[:3])), ((None, *a[:3], *b[1:3]), False))
            for a in self._sides[low, case]
            for b in self._sides[high, case]
            if not (a[3] and b[3])
        )
        return [candidate for candidate, barred in found if not barred]

"""Ratings of the systems on a pairwise criterion, from the humans and from each judge."""

from dataclasses import dataclass

import numpy as np

from calibration.analysis.outcomes import Outcomes
from calibration.stats.arrays import Floats, Interval, Ints
from calibration.stats.ratings import Games, bradley_terry, classic_elo, style_controlled
from calibration.study import HUMANS


@dataclass(frozen=True)
class Standing:
    """`group` numbers the sets of systems that met; ranks and ratings compare only within one."""

    system: str
    group: int
    rank: int
    rating: float
    interval: Interval
    games: int
    classic_elo: float
    style_controlled: float | None
    close_to_next: bool
    close_to_first: bool
    # The best and the worst rank that it could hold, given the systems that are clearly ahead of it and behind it.
    ranks: tuple[int, int]
    # Against each system met: the share of games won, with ties as half, and the number of games.
    head_to_head: dict[str, tuple[float, int]]


@dataclass(frozen=True)
class Leaderboard:
    criterion: str
    source: str
    standings: list[Standing]


def games_of(outcomes: Outcomes, source: str) -> tuple[Games, Ints]:
    """The games between two named, different systems, and the position of each one's item."""
    if source == HUMANS:
        position = outcomes.votes["position"].to_numpy()
        level = outcomes.votes["level"].to_numpy()
    else:
        judge = outcomes.judges[source]
        position = judge.labels["position"].unique()
        position = position[judge.answered[position]]
        level = judge.level[position]
    _, a, b = outcomes.systems
    played = (np.minimum(a, b) >= 0)[position] & (a != b)[position]
    position = position[played]
    return Games(a[position], b[position], 1 - level[played] / 2, outcomes.case[position]), position


def leaderboard(outcomes: Outcomes, source: str, style: tuple[Floats, Floats] | None) -> Leaderboard:
    """`style` holds each item's style counts for a and for b, or is None when texts are missing."""
    games, position = games_of(outcomes, source)
    names = outcomes.systems[0]
    classic = classic_elo(games)
    controlled = {}
    if style is not None and not np.isnan(style[0][position] + style[1][position]).any():
        controlled = style_controlled(games, style[0][position], style[1][position])
    standings = []
    for number, group in enumerate(bradley_terry(games), 1):
        order = np.argsort(-group.ratings.round(6), kind="stable")
        met = group.wins + group.wins.T
        is_ahead = group.ratings[:, None] - group.ratings > group.difference_margins
        for place, (at, below) in enumerate(zip(order, [*order[1:], None], strict=True), 1):
            system = int(group.systems[at])
            rating = float(group.ratings[at])
            margin = float(group.margins[at])
            rivals = {
                names[group.systems[rival]]: (float(group.wins[at, rival] / met[at, rival]), round(met[at, rival]))
                for rival in np.flatnonzero(met[at])
            }
            standings.append(
                Standing(
                    system=names[system],
                    group=number,
                    rank=place,
                    rating=rating,
                    interval=Interval(rating - margin, rating + margin),
                    games=round(met[at].sum()),
                    classic_elo=classic[system],
                    style_controlled=controlled.get(system),
                    close_to_next=below is not None and not is_ahead[at, below],
                    close_to_first=not is_ahead[order[0], at],
                    ranks=(1 + int(is_ahead[:, at].sum()), len(order) - int(is_ahead[at].sum())),
                    head_to_head=rivals,
                )
            )
    return Leaderboard(outcomes.criterion.name, source, standings)


def favourites(outcomes: Outcomes) -> Ints | None:
    """Per item, the side whose system the humans rate higher, or a tie where they cannot be ranked."""
    names, a, b = outcomes.systems
    groups = bradley_terry(games_of(outcomes, HUMANS)[0])
    if not groups:
        return None
    # One more entry, for the -1 of an unnamed system.
    rating = np.zeros(len(names) + 1)
    member = np.zeros(len(names) + 1)
    for number, group in enumerate(groups, 1):
        rating[group.systems] = group.ratings.round(6)
        member[group.systems] = number
    return np.where(member[a] == member[b], 1 + np.sign(rating[b] - rating[a]), 1).astype(np.int64)

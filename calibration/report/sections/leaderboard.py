"""The systems' ratings."""

from calibration.analysis.findings import Findings
from calibration.analysis.systems.leaderboard import Leaderboard, Standing
from calibration.domain.study import HUMANS
from calibration.report.document import (
    NOTHING,
    Bar,
    Block,
    Card,
    Cell,
    Heading,
    Heatmap,
    Intervals,
    Table,
    Text,
    decimal,
    percent,
    span,
    whole,
)

_MOST_HEAD_TO_HEAD = 10
_NOTE = Text(
    "Ratings are Bradley-Terry on the Elo scale: 100 points ahead wins about 64% of games. Possible ranks run from "
    "just behind the systems that are clearly ahead to just before those clearly behind. Classic Elo depends on the "
    "order of the votes, so it does not rank. Style-controlled holds length and formatting equal.",
    quiet=True,
)


def leaderboards(findings: Findings) -> list[Block]:
    blocks: list[Block] = []
    for criterion in findings.outcomes:
        if boards := [board for board in findings.leaderboards if board.criterion == criterion]:
            groups = sorted({standing.group for standing in boards[0].standings})
            if len(groups) > 1:
                blocks.append(Text(f"On {criterion}, {len(groups)} groups of systems never met. Each is ranked alone."))
            for group in groups:
                blocks += _group(boards[0], [standing for standing in boards[0].standings if standing.group == group])
            blocks += _rankings(boards)
    return [*blocks, _NOTE] if blocks else []


def _group(board: Leaderboard, standings: list[Standing]) -> list[Block]:
    first, second = standings[:2]
    whose = "the reviewers' votes" if board.source == HUMANS else f"{board.source}'s labels alone, with no human votes"
    contenders = [standing for standing in standings if standing.close_to_first]
    title = f"{first.system} leads on {board.criterion}."
    body = (
        f"{first.rating:.0f} ({span(first.interval, 0)}) against {second.rating:.0f} for {second.system}, from {whose}."
    )
    if len(contenders) == 2:
        title = f"{first.system} and {contenders[1].system} are too close to call at the top on {board.criterion}."
    elif len(contenders) > 2:
        title = f"{len(contenders)} systems are too close to call at the top on {board.criterion}."
        body = (
            f"{first.system} has the highest rating, {first.rating:.0f} ({span(first.interval, 0)}), from {whose}. "
            f"It is not clearly ahead of {', '.join(standing.system for standing in contenders[1:])}."
        )
    bars = [Bar(s.system, s.rating, s.interval, f"{s.rating:.0f} ({span(s.interval, 0)})") for s in standings]
    rows: list[list[Cell]] = [
        [
            whole(s.rank),
            s.system,
            " to ".join(map(str, dict.fromkeys(s.ranks))),
            decimal(s.rating, 0),
            span(s.interval, 0),
            whole(s.games),
            decimal(s.classic_elo, 0),
            decimal(s.style_controlled, 0),
            "" if s is standings[-1] else _against_the_next(s),
        ]
        for s in standings
    ]
    columns = [
        "Rank",
        "System",
        "Possible ranks",
        "Rating",
        "95% interval",
        "Games",
        "Classic Elo",
        "Style-controlled",
        "Against the next",
    ]
    return [Card(title, body), Intervals(bars), Table(columns, rows), _head_to_head(standings)]


def _against_the_next(standing: Standing) -> str:
    return "too close to call" if standing.close_to_next else "ahead"


def _head_to_head(standings: list[Standing]) -> Heatmap:
    top = standings[:_MOST_HEAD_TO_HEAD]
    meetings = [[row.head_to_head.get(rival.system, (None, 0)) for rival in top] for row in top]
    cells = [[(percent(share), share or 0.0) for share, _ in row] for row in meetings]
    games = [[count for _, count in row] for row in meetings]
    names = [standing.system for standing in top]
    among = f" among the top {len(top)}" if len(top) < len(standings) else ""
    title = f"Head to head{among}: the row's share of wins, with ties as half"
    return Heatmap(title, "", names, names, cells, counts=games, unit="game")


def _rankings(boards: list[Leaderboard]) -> list[Block]:
    if len(boards) < 2:
        return []

    def place(board: Leaderboard, standing: Standing) -> str:
        has_groups = board.standings[-1].group > 1
        group = f", group {standing.group}" if has_groups else ""
        return f"{standing.rank} ({standing.rating:.0f}{group})"

    places = [{standing.system: place(board, standing) for standing in board.standings} for board in boards]
    systems = dict.fromkeys(system for ranking in places for system in ranking)
    columns = ["System", *("Reviewers" if board.source == HUMANS else board.source for board in boards)]
    rows = [[system, *(ranking.get(system, NOTHING) for ranking in places)] for system in systems]
    return [Heading(f"Each judge's ranking on {boards[0].criterion}", 3), Table(columns, rows)]

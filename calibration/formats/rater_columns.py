"""Sheets with one column per rater: whose labels a column holds, and on what."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from calibration.formats.column_names import HUMAN_WORDS, JUDGE_WORDS, squash, words
from calibration.formats.grid import Grid
from calibration.providers.catalog import MODEL_NAME
from calibration.rubric import MISSING_VALUES, plain, spelled_level
from calibration.study import HUMAN, JUDGE

_FILLER = {"label", "score", "rating", "verdict", "grade", "vote", "choice", "preference", "winner", "as", "eval"}
_NOTE = {"note", "notes", "comment", "comments", "explanation", "reason", "reasoning", "rationale", "critique"}
_NOT_A_LABEL = _NOTE | {
    *("id", "name", "email", "kind", "type", "time", "date", "seconds", "latency", "confidence", "model", "version"),
    *("cost", "tokens", "prompt", "response", "answer", "output", "count", "majority", "mean", "average", "agreement"),
}


@dataclass(frozen=True)
class RaterColumn:
    column: str
    rater: str
    kind: str
    criterion: str | None = None
    note: str | None = None


def _meanings(cells: "pd.Series[str]") -> set[str]:
    labels = {plain(cell) for cell in cells.dropna().unique()[:500]} - MISSING_VALUES
    return {spelled_level("pairwise", label) or spelled_level("pass_fail", label) or label for label in labels}


def holds_labels(cells: "pd.Series[str]") -> bool:
    meanings = _meanings(cells)
    usual = [meaning for meaning in meanings if re.fullmatch(r"a|b|tie|pass|fail|-?\d{1,2}", meaning)]
    return len(meanings) <= 15 and 2 * len(usual) > len(meanings)


def shares_labels(cells: "pd.Series[str]", others: "pd.Series[str]") -> bool:
    meanings = _meanings(cells)
    scores = all(re.fullmatch(r"[\d.,]+|pass|fail", meaning) for meaning in meanings)
    return scores or holds_labels(cells) or bool(meanings & _meanings(others))


def guess_kinds(grid: Grid, columns: Sequence[str]) -> dict[str, str]:
    kinds = {}
    for column in columns:
        parts = set(words(column))
        if parts & _NOT_A_LABEL:
            continue
        if parts & JUDGE_WORDS and "human" not in parts:
            kinds[column] = JUDGE
        elif parts & HUMAN_WORDS:
            kinds[column] = HUMAN
        elif MODEL_NAME.search(column) and holds_labels(grid.cells[column]):
            kinds[column] = JUDGE
    return kinds


def note_columns(columns: Sequence[str]) -> dict[frozenset[str], str]:
    """Columns such as judge_reasoning, keyed by the words that say whose notes they are."""
    return {frozenset(words(column)) - _NOTE: column for column in columns if _NOTE & set(words(column))}


def describe_raters(
    kinds: Mapping[str, str], notes: Mapping[frozenset[str], str], criteria: Sequence[str]
) -> list[RaterColumn]:
    """An ending that is a known criterion, or that two raters' columns share, is the criterion: judge_tone."""

    def ending(column: str) -> str:
        parts = words(MODEL_NAME.sub(" ", column))
        topic = [word for word in parts if word not in HUMAN_WORDS | JUDGE_WORDS | _FILLER]
        return "_".join(word for word in topic if len(word) > 2 and not word.isdigit())

    known = {squash(name): name for name in criteria}
    shared = Counter(map(ending, kinds))
    described = []
    for column, kind in kinds.items():
        topic = ending(column)
        rater = column
        criterion = None
        if topic and (
            squash(topic) in known or (shared[topic] > 1 and len(shared) > 1) or shared[topic] == len(kinds) > 1
        ):
            rest = re.sub(topic.replace("_", r"[\W_]*"), "", column, flags=re.IGNORECASE).strip(" _-:()")
            if rest and rest != column:
                rater = rest
                criterion = known.get(squash(topic), topic)
        described.append(RaterColumn(column, rater, kind, criterion, notes.get(frozenset(words(column)) - _FILLER)))
    return described

"""Settles in which round each label was given, and with which side shown first."""

import pandas as pd

from calibration.dataframes import are_among, recode
from calibration.errors import quote
from calibration.formats.reshaping import Places
from calibration.left_out_reasons import CODES_OF_RELEASED_SENTENCES
from calibration.remedies import note, remedy
from calibration.rubric import plain, spelled_level, whole_number
from calibration.study import HUMAN, IMPORTED_ROUND, Study


def with_circumstances(rows: pd.DataFrame, places: Places) -> pd.DataFrame:
    sides = {"a": "a", "b": "b", "ab": "a", "ba": "b"}
    first = recode(rows["first_shown"], lambda side: sides.get(spelled_level("pairwise", side) or plain(side)))
    places.refuse(
        rows,
        first.isna() & rows["first_shown"].notna(),
        "first_shown",
        lambda row: f"{quote(row['first_shown'])} is not a side. Write a or b, or leave it blank.",
    )
    number = recode(rows["round"], lambda text: None if (n := whole_number(text)) is None or n < 0 else str(n))
    places.refuse(
        rows,
        number.isna() & rows["round"].notna(),
        "round",
        lambda row: note(
            f"{quote(row['round'])} is not a round number. Write 1, 2, 3.",
            remedy("ignore the column", "column", "", of="round"),
        ),
    )
    left_out = recode(rows["left_out"], _reason)
    rounds = number.fillna(str(IMPORTED_ROUND)).astype("int64") if number.notna().any() else IMPORTED_ROUND
    return rows.assign(first_shown=first, round=rounds, left_out=left_out)


def _reason(written: str) -> str | None:
    if plain(written) in ("no", "false", "0"):
        return None
    return CODES_OF_RELEASED_SENTENCES.get(written, written)


def with_later_rounds(rows: pd.DataFrame, has_round: "pd.Series[bool]", known: Study) -> tuple[pd.DataFrame, list[str]]:
    """Human labels on new cases, once a study has results, are a round of their own: an audit done elsewhere."""
    if not known.has_results:
        return rows, []
    nearby = known.items.index[are_among(known.items["case"], rows["case"])]
    earlier = known.labels[(known.labels["rater_kind"] == HUMAN) & are_among(known.labels["item"], nearby)]
    imported = earlier["round"].where(earlier["origin"] == "import", IMPORTED_ROUND)
    by_case = rows["case"].map(imported.groupby(earlier["item"].map(known.items["case"])).max())
    unstated = (rows["rater_kind"] == HUMAN) & ~has_round
    if (unstated & by_case.isna()).any():
        # A fresh sample must stay whole where it meets cases whose labels were set aside.
        by_case = by_case.mask(by_case.isin(known.hand_picked_rounds))
    number = known.last_round + 1
    rounds = rows["round"].mask(unstated, by_case.fillna(number)).astype("int64")
    notes = []
    if (unstated & by_case.isna()).any():
        notes.append(
            f"The human labels on cases that had none are round {number}, on which each judge is also checked alone."
        )
    return rows.assign(round=rounds), notes

"""Settles who gave each label, in which round, and with which side shown first."""

import pandas as pd

from calibration.dataframes import recode
from calibration.errors import InputError, listed, quote, suggestion
from calibration.formats.column_names import HUMAN_WORDS, JUDGE_WORDS, MODEL_NAME
from calibration.formats.reading import Reading
from calibration.formats.reshaping import Places, one_spelling
from calibration.rubric import plain, spelled_level, whole_number
from calibration.study import HUMAN, HUMANS, IMPORTED_ROUND, JUDGE, Study

_KINDS = dict.fromkeys((*HUMAN_WORDS - {"rater"}, "person"), HUMAN) | dict.fromkeys(
    (*JUDGE_WORDS, "model", "ai"), JUDGE
)


def with_raters(rows: pd.DataFrame, known: Study, reading: Reading, places: Places) -> pd.DataFrame:
    rows = rows.assign(rater=one_spelling(rows["rater"], known.raters))
    kind = recode(rows["rater_kind"], lambda word: _KINDS.get(plain(word)))
    places.refuse(
        rows,
        kind.isna() & rows["rater_kind"].notna(),
        "rater_kind",
        lambda row: f"{quote(row['rater_kind'])} is not a kind of rater. Write human or judge.",
    )
    stated = rows[["rater"]].assign(kind=kind).dropna().drop_duplicates("rater")
    kinds = dict(zip(stated["rater"], stated["kind"], strict=True))
    kinds |= {name: rater.kind for name, rater in known.raters.items()}
    names = {name.casefold(): name for name in rows["rater"].unique()}
    for name in reading.judge_raters:
        if name.casefold() not in names:
            raise InputError(f"--judge-rater: no rater is named {quote(name)}. {suggestion(name, names.values())}")
        kinds[names[name.casefold()]] = JUDGE
    unsure = [name for name in names.values() if name not in kinds and MODEL_NAME.search(name)]
    if unsure and not reading.judge_raters:
        places.refuse(
            rows,
            rows["rater"] == unsure[0],
            "rater",
            lambda _: (
                f"nothing says whether {listed(unsure)} is a judge or a person. "
                "Add a rater_kind column of human or judge, or pass --judge-rater NAME for each judge."
            ),
        )
    usual = recode(rows["rater"], lambda name: kinds.get(name, HUMAN))
    places.refuse(
        rows,
        kind.notna() & (kind != usual),
        "rater_kind",
        lambda row: f"{quote(row['rater'])} is both a human and a judge. Give each a name of its own.",
    )
    reserved = (usual == JUDGE) & (rows["rater"] == HUMANS)
    places.refuse(rows, reserved, "rater", lambda _: 'a judge cannot be called "humans". Rename it.')
    return rows.assign(rater_kind=usual)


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
        lambda row: f"{quote(row['round'])} is not a round number. Write 1, 2, 3, or ignore it with --map round=.",
    )
    left_out = recode(rows["left_out"], lambda why: None if plain(why) in ("no", "false", "0") else why)
    rounds = number.fillna(str(IMPORTED_ROUND)).astype("int64") if number.notna().any() else IMPORTED_ROUND
    return rows.assign(first_shown=first, round=rounds, left_out=left_out)


def with_later_rounds(rows: pd.DataFrame, has_round: "pd.Series[bool]", known: Study) -> tuple[pd.DataFrame, list[str]]:
    """Human labels on new cases, once a study has results, are a round of their own: an audit done elsewhere."""
    if not known.has_results:
        return rows, []
    earlier = known.labels[known.labels["rater_kind"] == HUMAN]
    imported = earlier["round"].where(earlier["origin"] == "import", IMPORTED_ROUND)
    by_case = rows["case"].map(imported.groupby(earlier["item"].map(known.items["case"])).max())
    unstated, number = (rows["rater_kind"] == HUMAN) & ~has_round, known.last_round + 1
    rounds = rows["round"].mask(unstated, by_case.fillna(number)).astype("int64")
    note = f"The human labels on cases that had none are round {number}, on which each judge is also checked alone."
    return rows.assign(round=rounds), [note] * bool((unstated & by_case.isna()).any())

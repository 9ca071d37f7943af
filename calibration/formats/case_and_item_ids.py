"""Gives every row its case and item, and joins what several rows say of each."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from calibration.dataframes import plain_rows, recode
from calibration.digest import digest
from calibration.errors import quote
from calibration.formats.column_names import squash
from calibration.formats.item_matching import match_items
from calibration.formats.reshaping import Places, one_spelling
from calibration.remedies import Note, note, remedy
from calibration.rubric import plain
from calibration.study import CASE_FIELDS, HELD_OUT, SIDE_FIELDS, TUNING, Study, are_pairs

OWN_CASE = "item:"
_SPLITS = {"tuning": TUNING, "held-out": HELD_OUT, "held out": HELD_OUT, "heldout": HELD_OUT}


class Identified(NamedTuple):
    """In `rows`, `flipped` is set where a row lists its pair the other way round."""

    rows: pd.DataFrame
    cases: pd.DataFrame
    items: pd.DataFrame


def identify(rows: pd.DataFrame, known: Study, places: Places) -> Identified:
    systems = (frame[name].dropna().unique() for frame in (known.items, rows) for name in ("system_a", "system_b"))
    spellings = [name for names in systems for name in names]
    for name in ("system_a", "system_b"):
        rows[name] = one_spelling(rows[name], spellings)
    rows["category"] = one_spelling(rows["category"], known.cases["category"].dropna().unique())
    # Another tool's "train" or "test" says nothing of what this study has held out.
    rows["split"] = recode(rows["split"], lambda split: _SPLITS.get(plain(split)))

    known_items = known.items.assign(case=known.items["case"].mask(known.items["case"].str.startswith(OWN_CASE)))
    _move_case_ids(rows, known, places)
    rows["case"] = _cases_of(rows, known.cases, known_items)
    rows["flipped"] = False
    unnamed = rows["item"].isna() & rows[[*SIDE_FIELDS, "rater"]].notna().any(axis=1)
    if unnamed.any():
        named = _agreed(rows[rows["item"].notna()], "item", ["case", *SIDE_FIELDS], known_items, places)
        match_items(rows, unnamed, pd.concat([known_items.drop(named.index, errors="ignore"), named]), places)
    items = _agreed(rows[rows["item"].notna()], "item", ["case", *SIDE_FIELDS], known_items, places)
    own = OWN_CASE + items.index.to_series()
    items["case"] = items["case"].fillna(own)
    if rows["case"].isna().any():
        rows["case"] = rows["case"].fillna(OWN_CASE + rows["item"])
    return Identified(rows, _agreed(rows, "case", CASE_FIELDS, known.cases, places), items)


def _move_case_ids(rows: pd.DataFrame, known: Study, places: Places) -> None:
    """A sheet with a column for each system numbers its cases in `id`. A later file's `id` then means the same."""
    for file, layout in enumerate(places.layouts):
        if "case" in layout.fields or "item" not in layout.fields or "item" in squash(layout.fields["item"]):
            continue
        mine = rows["file"] == file
        ids = rows.loc[mine, "item"].drop_duplicates()
        others = rows[~mine]
        are_items = ids.isin(known.items.index) | ids.isin(others.loc[others["case"].notna(), "item"].unique())
        if not are_items.any() and (ids.isin(known.cases.index) | ids.isin(others["case"].dropna().unique())).all():
            rows["case"] = rows["case"].mask(mine, rows["item"])
            rows["item"] = rows["item"].mask(mine)


def _cases_of(rows: pd.DataFrame, known_cases: pd.DataFrame, known_items: pd.DataFrame) -> "pd.Series[str]":
    def through_items(case: "pd.Series[str]") -> "pd.Series[str]":
        if case.notna().all() or case.isna().all():
            return case
        return case.fillna(case.groupby(rows["item"]).transform("first"))

    case = through_items(rows["case"].mask(rows["case"].str.startswith(OWN_CASE)))
    if len(known_items):
        case = case.fillna(known_items["case"].reindex(rows["item"]).set_axis(rows.index))
    by_prompt = case.isna() & rows["prompt"].notna()
    if by_prompt.any():
        inputs = ["prompt", "context"]
        stated = pd.concat([known_cases[inputs].reset_index(names="case"), rows[inputs].assign(case=case)])
        ids: dict[tuple[Any, ...], str] = {}
        for id_, prompt, context in plain_rows(stated.dropna(subset=["case", "prompt"]).drop_duplicates("case")):
            ids.setdefault((prompt, context), id_)
            ids.setdefault((prompt, None), id_)
        wanted = rows.loc[by_prompt, inputs]
        number = wanted.groupby(inputs, dropna=False, sort=False).ngroup().to_numpy()
        distinct = list(plain_rows(wanted.drop_duplicates()))
        for prompt, context in distinct:
            if context is not None:
                ids.setdefault((prompt, None), ids.setdefault((prompt, context), f"p{digest(prompt, context)[:12]}"))
        found = np.array([ids.get(key) or f"p{digest(*key)[:12]}" for key in distinct], dtype=object)
        case = through_items(case.fillna(pd.Series(found[number], index=wanted.index, dtype="str")))
    return case


def _agreed(rows: pd.DataFrame, key: str, fields: list[str], known: pd.DataFrame, places: Places) -> pd.DataFrame:
    """One row for each `key`, with the value that its rows and the study agree on. A blank yields to a text."""
    codes, ids = pd.factorize(rows[key])
    agreed = known[fields].reindex(pd.Index(ids, dtype="str", name=key))
    for name in fields:
        given = rows[name].notna().to_numpy()
        if not given.any():
            continue
        filled = given & (rows[name] != "").to_numpy()
        first = np.full(len(ids), -1)
        for chosen in (given, filled):
            positions = np.flatnonzero(chosen)[::-1]
            first[codes[positions]] = positions
        stated = pd.Series(rows[name].array.take(first, allow_fill=True), index=agreed.index)
        agreed[name] = agreed[name].fillna(stated)
        if name == "split":
            continue
        differs = filled & np.asarray(agreed[name].array.take(codes) != rows[name].array)
        places.refuse(rows, pd.Series(differs), name, partial(_conflict, key, name, agreed, rows))
    return agreed


def _conflict(key: str, field: str, agreed: pd.DataFrame, rows: pd.DataFrame, row: "pd.Series[str]") -> Note:
    what = field if are_pairs(rows).any() else field.removesuffix("_a")
    text = (
        f"{key} {quote(row[key])} already has a different {what}, {quote(agreed.at[row[key], field], 40)}. "
        f"What was rated never changes: give this one its own {key} id."
    )
    if key == "item":
        return note(text, remedy("read ids that number the prompts as case ids", "column", of="case"))
    return note(text)

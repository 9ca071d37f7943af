"""What an import's own rows say of each case and item, as against what the study already knew of it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from calibration.formats.blank_responses import is_blank
from calibration.study import RESPONSE_FIELDS, SIDE_FIELDS

# A case's split is settled when it is first stored, so no file's word on it is ever taken back.
STATED_OF_CASES = ["prompt", "context", "reference", "category", "extra"]
# An empty response is said apart from a text, since a later file may fill it in.
BLANKS = {"response_a": "blank_a", "response_b": "blank_b"}


class Statements(NamedTuple):
    """Each is indexed by id, with a column of booleans for each field. A row with none set only names the id."""

    cases: pd.DataFrame
    items: pd.DataFrame


def statements_in(rows: pd.DataFrame, names_its_case: "pd.Series[bool]") -> Statements:
    of_cases = rows[STATED_OF_CASES].notna()
    is_about_a_case = names_its_case | of_cases.any(axis=1)
    of_items = rows[SIDE_FIELDS].notna().assign(case=names_its_case)
    for name in RESPONSE_FIELDS:
        of_items[BLANKS[name]] = is_blank(rows[name])
        of_items[name] &= ~of_items[BLANKS[name]]
    return Statements(_by_id(of_cases, rows["case"].where(is_about_a_case)), _by_id(of_items, rows["item"]))


def _by_id(said: pd.DataFrame, ids: "pd.Series[str]") -> pd.DataFrame:
    codes, distinct = pd.factorize(ids)
    columns = {}
    for name, is_said in said.items():
        columns[name] = np.bincount(codes[is_said.to_numpy() & (codes >= 0)], minlength=len(distinct)) > 0
    return pd.DataFrame(columns, index=pd.Index(distinct, dtype="str"))

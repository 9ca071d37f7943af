"""Refuses labels that are JSON objects or lists, which would otherwise become levels of a scale."""

import pandas as pd

from calibration.domain.rubric import Criterion
from calibration.domain.study import HUMAN
from calibration.formats.readers.cells import json_in_cell
from calibration.formats.readers.json_paths import paths_in
from calibration.importing.rows import Places
from calibration.support.dataframes import recode
from calibration.support.errors import quote
from calibration.support.remedies import Note, Option, note, remedy


def refuse_nested_labels(part: pd.DataFrame, stated: Criterion | None, places: Places) -> None:
    """`part` is one criterion's labels. A judge that gives such a reply now and then has only failed to answer."""

    def if_nested(label: str) -> str | None:
        if json_in_cell(label) is None or (stated and stated.level(label)):
            return None
        return "nested"

    nested = recode(part["label"], if_nested).notna() & part["left_out"].isna()
    if not nested.any():
        return
    is_a_habit = nested.groupby(part["rater"]).transform("mean") > 0.5
    refused = nested & ((part["rater_kind"] == HUMAN) | is_a_habit)
    places.refuse(part, refused, "label", lambda row: _problem(row, places))


def _problem(row: "pd.Series[str]", places: Places) -> Note:
    is_own_column = pd.notna(row["column"])
    column = row["column"] if is_own_column else places.plans[int(row["file"])].fields["label"]
    text = f"{quote(row['label'])} is a JSON object or list, not one label. Give each label a row or a column."
    paths = [path for path, found in paths_in(column, [row["label"]]).items() if json_in_cell(found) is None]
    if not paths:
        return note(text, remedy("read it as no label", "value", "", of=row["label"]))
    option: Option = "human_column" if row["rater_kind"] == HUMAN else "judge_column"
    remedies = [remedy("read a field of it as one rater's labels, for each such field", option, paths[0])]
    if row["rater_kind"] != HUMAN:
        remedies.insert(0, remedy("read it as a judge's raw reply", "label_json", paths[0][len(column) + 1 :]))
    if not is_own_column:
        remedies.append(remedy("read a field of it as a criterion, for each such field", "criterion_column", paths[0]))
        remedies.append(remedy("read one field of it as the label", "column", paths[0], of="label"))
    return note(text, *remedies)

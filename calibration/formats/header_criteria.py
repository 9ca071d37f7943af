"""Finds the criterion in a header such as judge_tone, once the study's and every file's criteria are known."""

import pandas as pd

from calibration.errors import quote
from calibration.formats.rater_columns import RaterColumn, criterion_in, on_criterion
from calibration.formats.reshaping import Places
from calibration.remedies import Note
from calibration.study import Study

_MOST_DESCRIBED = 12


def with_header_criteria(rows: pd.DataFrame, known: Study, places: Places, notes: list[str | Note]) -> pd.DataFrame:
    if not any(layout.raters for layout in places.layouts):
        return rows
    criteria = [*(criterion.name for criterion in known.rubric.criteria), *rows["criterion"].dropna().unique()]
    for file, layout in enumerate(places.layouts):
        described = []
        for rater in layout.raters:
            # A rater that the study has under the whole header stays that rater.
            is_open = rater.criterion is None and rater.rater == rater.column and rater.rater not in known.raters
            if is_open and "criterion" not in layout.fields and (criterion := criterion_in(rater.column, criteria)):
                rater = on_criterion(rater, criterion)
                own = (rows["file"] == file) & (rows["column"] == rater.column)
                rows = rows.assign(
                    rater=rows["rater"].mask(own, rater.rater), criterion=rows["criterion"].mask(own, criterion)
                )
            if rater.criterion:
                described.append(_in_words(rater))
        if described:
            more = ", and so on" if len(described) > _MOST_DESCRIBED else ""
            notes.append(f"{places.grids[file].name}: read {', '.join(described[:_MOST_DESCRIBED])}{more}.")
    return rows


def _in_words(rater: RaterColumn) -> str:
    return f"{quote(rater.column)} as labels on {quote(rater.criterion)}"

"""Reads the labels out of judges' raw replies in a file."""

import pandas as pd

from calibration.domain.study import JUDGE
from calibration.formats.readers.raw_replies import LabelPlace
from calibration.formats.source import Reading
from calibration.formats.toml_file import validated
from calibration.support.dataframes import recode
from calibration.support.errors import InputError, counted, quote
from calibration.support.remedies import Note


def with_labels_from_replies(rows: pd.DataFrame, reading: Reading, notes: list[str | Note]) -> pd.DataFrame:
    """The reply becomes the note. A cell in which nothing is found stays as it is: a plain label, or no answer."""
    if not (reading.label_json or reading.label_regex):
        return rows
    place = validated(LabelPlace, {"json": reading.label_json, "regex": reading.label_regex}, "Where the label is")
    replies = rows.loc[rows["rater_kind"] == JUDGE, "label"].dropna()
    found = recode(replies, place.label_in).dropna()
    if found.empty:
        first = f"The first is {quote(replies.iloc[0], 200)}." if len(replies) else "The files have no judge's labels."
        raise InputError(f"No judge's reply has a {place.in_words}. {first}")
    notes.append(f"Read a label out of {len(found):,} of {counted(len(replies), 'cell')} from judges.")
    rows = rows.copy()
    rows["note"] = rows["note"].fillna(replies[found.index])
    rows.loc[found.index, "label"] = found
    return rows

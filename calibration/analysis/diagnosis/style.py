"""Counts the features of style that sway raters without adding substance."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from calibration.domain.study import RESPONSE_FIELDS, Study
from calibration.stats.arrays import Floats

_MARKUP = (r"(?m)^ {0,3}#{1,6} ", r"(?m)^[ \t]*(?:[-*+•]|\d+[.)]) ", r"\*\*[^*\n]+\*\*")


class Style(NamedTuple):
    """For each item's side a and side b: length, headings, list items and bold spans. NaN where there is no text."""

    a: Floats
    b: Floats


def style_of(study: Study) -> Style:
    a, b = (study.texts.measured(study.items[name], _counts).to_numpy(np.float64) for name in RESPONSE_FIELDS)
    return Style(a, b)


def _counts(responses: "pd.Series[str]") -> pd.DataFrame:
    return pd.DataFrame({"length": responses.str.len(), **{mark: responses.str.count(mark) for mark in _MARKUP}})

"""Counts the features of style that sway raters without adding substance."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from calibration.stats.arrays import Floats

_MARKUP = (r"(?m)^ {0,3}#{1,6} ", r"(?m)^[ \t]*(?:[-*+•]|\d+[.)]) ", r"\*\*[^*\n]+\*\*")


class Style(NamedTuple):
    """Each item's style counts, for its side a and its side b."""

    a: Floats
    b: Floats


def style_counts(responses: "pd.Series[str]") -> Floats:
    """Per response: length, headings, list items and bold spans. NaN where there is no text."""
    codes, distinct = pd.factorize(responses)
    texts = pd.Series(distinct, dtype="str")
    counts = np.column_stack([texts.str.len(), *(texts.str.count(pattern) for pattern in _MARKUP)]).astype(np.float64)
    return np.vstack([counts, np.full(counts.shape[1], np.nan)])[codes]

"""Items that repeat another's texts under a new id. They are no new evidence, so they share its case."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from calibration.domain.study import Study, contents_of, unchanged_by_votes
from calibration.stats.arrays import Ints
from calibration.support.dataframes import positions


class Clusters(NamedTuple):
    """Per item: a number that it shares with its copies, and one that it shares with its case and theirs."""

    original: Ints
    case: Ints


@unchanged_by_votes
def clusters_of(study: Study) -> Clusters:
    case = pd.factorize(study.items["case"])[0]
    original = np.arange(len(case))
    contents = contents_of(study.cases, study.items)
    has_texts = positions(study.items.index, contents.index.to_series())
    kind = pd.factorize(contents)[0]
    _, first_of_kind = np.unique(kind, return_index=True)
    original[has_texts] = has_texts[first_of_kind[kind]]
    if (case[original] == case).all():
        return Clusters(original, case)

    # It is slow to load, and few studies have copies.
    from scipy.sparse.csgraph import connected_components

    cases = case.max() + 1
    share_a_copy = sparse.coo_array((np.ones(len(case)), (case, case[original])), (cases, cases))
    _, joined = connected_components(share_a_copy, directed=False)
    return Clusters(original, joined[case].astype(np.int64))

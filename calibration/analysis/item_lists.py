"""The lists of items that a lead works through."""

import numpy as np
import pandas as pd

from calibration.analysis.findings import Findings
from calibration.stats.arrays import Mask
from calibration.study import Study, are_readable, are_tuning


def readable(study: Study, chosen: Mask) -> list[str]:
    """Tuning cases come first."""
    tuning = are_tuning(study)
    items = pd.concat([study.items[chosen & tuning], study.items[chosen & ~tuning]])
    return list(items.index[are_readable(items) & items["left_out"].isna()])


def split_items(findings: Findings, *, settled: bool) -> list[str]:
    """Items whose reviewers differ on a criterion: those with every such criterion ruled on, or the others."""
    split, unruled = np.zeros((2, len(findings.study.items)), bool)
    for outcomes in findings.outcomes.values():
        differ = (outcomes.counts > 0).sum(axis=1) > 1
        split |= differ
        unruled |= differ & (outcomes.rulings < 0)
    return readable(findings.study, split & ~unruled if settled else unruled)


def labelled_anywhere(findings: Findings) -> Mask:
    nothing = np.zeros(len(findings.study.items), bool)
    return np.asarray(np.any([nothing, *(outcomes.labelled for outcomes in findings.outcomes.values())], axis=0))


def reviewed_items(findings: Findings) -> list[str]:
    return readable(findings.study, labelled_anywhere(findings))


def known_answers(findings: Findings) -> list[str]:
    return readable(findings.study, findings.study.items["known_answer"].to_numpy())


def known_answer_candidates(findings: Findings) -> list[str]:
    """In random order, with unlabelled items first: taking those costs the figures nothing."""
    study = findings.study
    has_labels = labelled_anywhere(findings)
    free = ~study.items["known_answer"].to_numpy()
    rng = np.random.default_rng(study.seed)
    return [str(i) for among in (~has_labels, has_labels) for i in rng.permutation(readable(study, free & among))]


def containing(study: Study, items: list[str], text: str) -> list[str]:
    """Those whose id, prompt or responses hold `text`."""
    if not text.strip():
        return items
    texts = study.items.loc[items].join(study.cases["prompt"], on="case").assign(item=pd.array(items, dtype="str"))
    names = ("item", "prompt", "response_a", "response_b")
    found = np.any([texts[name].str.contains(text.strip(), case=False, regex=False) for name in names], axis=0)
    return list(texts.index[found])

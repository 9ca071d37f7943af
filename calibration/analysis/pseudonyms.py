"""Takes the reviewers' names out of a report."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from calibration.analysis.selection import Selection
from calibration.domain.study import HUMAN, Study
from calibration.support.dataframes import recode

_NAMES_NOBODY = {"annotator", "coder", "expert", "human", "label", "lead", "rater", "reviewer", "user", "worker"}
_NAMES_NOBODY |= {"com", "org"}


def aliases_for(study: Study) -> dict[str, str]:
    """Numbered in an order that says nothing of the names or of who came first."""
    names = {*study.labels.loc[study.labels["rater_kind"] == HUMAN, "rater"].unique()}
    names |= {rater.name for rater in study.raters.values() if rater.kind == HUMAN}
    shuffled = sorted(names, key=lambda name: hashlib.sha256(f"{study.seed}:{name}".encode()).digest())
    leads = [name for name in shuffled if study.rater(name, HUMAN).saw_results]
    reviewers = [name for name in shuffled if name not in leads]
    aliases = {name: f"Reviewer {number:0{len(str(len(reviewers)))}}" for number, name in enumerate(reviewers, 1)}
    return aliases | {name: f"Lead {number}" if len(leads) > 1 else "Lead" for number, name in enumerate(leads, 1)}


def renamed(selection: Selection, aliases: Mapping[str, str]) -> Selection:
    def under_aliases(labels: pd.DataFrame) -> pd.DataFrame:
        return labels.assign(rater=recode(labels["rater"], lambda name: aliases.get(name, name)))

    return replace(selection, labels=under_aliases(selection.labels), asides=under_aliases(selection.asides))


def without_names(study: Study, aliases: Mapping[str, str]) -> Study:
    """Its title and its notes on reading quote the names of files and columns, which are often people's."""
    alias_of: dict[str, str] = {}
    for name, alias in aliases.items():
        telling = [word for word in re.findall(r"[^\W\d_]{2,}", name) if word.casefold() not in _NAMES_NOBODY]
        if telling:
            alias_of |= dict.fromkeys((piece.casefold() for piece in (name, *telling)), alias)
    if not alias_of:
        return study
    longest_first = "|".join(map(re.escape, sorted(alias_of, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\W\d_])(?:{longest_first})(?![^\W\d_])", re.IGNORECASE)

    def hidden(text: str) -> str:
        return pattern.sub(lambda found: alias_of.get(found[0].casefold(), "a reviewer"), text)

    return replace(study, name=hidden(study.name), notes=[hidden(note) for note in study.notes])

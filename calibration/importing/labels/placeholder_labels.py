"""Asks about a level of an inferred scale that may only mark rows which nobody rated. Those all agree, and so would
lift any judge's kappa."""

from collections.abc import Collection

import pandas as pd
from scipy.special import bdtr

from calibration.domain.rubric import USUALLY_MISSING, Criterion, plain
from calibration.support.dataframes import recode
from calibration.support.errors import InputError, counted, quote
from calibration.support.remedies import remedy

# Raters seldom differ on a very common real level either, but then much of what they do differ on involves it.
_SELDOM = 0.05
_MOST_OF_THE_DISPUTES = 0.2
# How unlikely it must be that they differ so little on a real level.
_BY_CHANCE = 1e-4


def ask_about_placeholders(labels: pd.DataFrame, criterion: Criterion, accepted: Collection[str]) -> None:
    """`labels` are on this criterion. `accepted` are the levels that the user has named, or the study already has."""
    if criterion.scale not in ("choice", "ordinal"):
        return
    settled = {plain(level) for level in accepted}
    in_doubt = [level for level in criterion.order if plain(level) not in settled]
    reasons = {level: "It often stands for an empty cell." for level in in_doubt if plain(level) in USUALLY_MISSING}
    if in_doubt and not reasons:
        reasons = _hardly_disputed(labels, criterion)
    for level in in_doubt:
        if level in reasons:
            raise InputError(
                f"{quote(level)} could be a level of {quote(criterion.name)}, or mark what nobody rated. "
                f"{reasons[level]}",
                remedy("read it as no label", "value", "", of=level),
                remedy("read it as a level", "value", level, of=level),
            )


def _hardly_disputed(labels: pd.DataFrame, criterion: Criterion) -> dict[str, str]:
    given = labels.loc[labels["left_out"].isna(), ["item", "rater"]]
    given = given.assign(level=recode(labels["label"], criterion.level)).dropna(subset="level")
    by_item = given.groupby(pd.factorize(given["item"])[0])
    given = given.assign(is_disputed=by_item["level"].transform("nunique") > 1)
    given = given[by_item["rater"].transform("nunique") > 1].drop_duplicates(["item", "level"])
    all_disputes = given.loc[given["is_disputed"], "item"].nunique()
    reasons = {}
    for level, own in given.groupby("level"):
        disputes = int(own["is_disputed"].sum())
        if disputes > _SELDOM * len(own) or disputes > _MOST_OF_THE_DISPUTES * all_disputes:
            continue
        elsewhere = given.loc[given["level"] != level, "is_disputed"]
        # A few items that are all disputed do not show that every item would be.
        disputed_elsewhere = elsewhere.sum() / (len(elsewhere) + 2)
        if bdtr(disputes, len(own), disputed_elsewhere) < _BY_CHANCE:
            agreed = f"{len(own) - disputes:,} of the {counted(len(own), 'item')} that have it"
            reasons[str(level)] = f"On {agreed}, every rater gave it, though they often differ elsewhere."
    return reasons

"""A study as rows of the table format."""

import pandas as pd

from calibration.domain.left_out_reasons import Reason
from calibration.domain.study import CASE_FIELDS, HELD_OUT, LABEL_FIELDS, Study, are_pairs, facets_by_item
from calibration.importing.columns.facets import PREFIX
from calibration.importing.export_columns import STUDY_COLUMNS, study_columns
from calibration.support.dataframes import are_among

_COLUMNS = ["item", "case", *CASE_FIELDS[:4], "system", "response", "system_a", "response_a", "system_b", "response_b"]
_COLUMNS += [*LABEL_FIELDS[1:], *CASE_FIELDS[4:], *STUDY_COLUMNS]


def table_rows(study: Study, labels: pd.DataFrame) -> pd.DataFrame:
    """A row for each of `labels`, then one for each item with none, then one for each case with no item.

    They hold the keys of their texts.
    """
    labels = labels.join(study_columns(study, labels)).assign(round=labels["round"].astype("str"))
    apart = labels["probe"].fillna(("attempt " + labels["attempt"].astype("str")).where(labels["attempt"] > 1))
    apart = apart.mask(labels["origin"] == "ruling", "ruling")
    labels["rater"] += (" (" + apart + ")").fillna("")
    labels["judge_settings"] = labels["judge_settings"].where(apart.isna())
    earlier = (labels["left_out"] == Reason.EARLIER_VERSION) & ~labels["criterion"].str.contains(r" \(version \d+\)$")
    labels["criterion"] += (" (version " + labels["version"].astype("str") + ")").where(earlier, "")

    bare = study.items.index.difference(labels["item"].unique().tolist(), sort=False)
    rows = pd.concat(
        [labels[LABEL_FIELDS + STUDY_COLUMNS], pd.DataFrame({"item": bare}, dtype="str")], ignore_index=True
    )
    items = study.items.drop(columns="left_out")
    pair = are_pairs(study.items)
    for name in ("system", "response"):
        items[name] = items[f"{name}_a"].mask(pair)
        items[f"{name}_a"] = items[f"{name}_a"].where(pair)
    alone = study.cases.index[study.cases["prompt"].notna() & ~are_among(study.cases.index, items["case"])]
    rows = pd.concat([rows.join(items, on="item"), pd.DataFrame({"case": alone}, dtype="str")], ignore_index=True)
    rows = rows.join(study.cases[CASE_FIELDS], on="case")[_COLUMNS].join(
        facets_by_item(study).add_prefix(PREFIX), on="item"
    )
    return rows.dropna(axis="columns", how="all").astype("str")


def tuning_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Of `table_rows`, those that a judge may be tuned on."""
    return rows[rows["split"] != HELD_OUT] if "split" in rows else rows

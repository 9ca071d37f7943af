"""Writes a study in the table format."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from calibration.dataframes import plain_rows, recode
from calibration.errors import InputError, counted, listed, quote
from calibration.formats.facets import PREFIX
from calibration.formats.formula_guard import GUARD_COLUMN, with_guards
from calibration.formats.study_columns import STUDY_COLUMNS, study_columns
from calibration.left_out_reasons import Reason
from calibration.messages.stored import stored_value
from calibration.study import CASE_FIELDS, HELD_OUT, LABEL_FIELDS, Study, are_pairs, facets_by_item

_COLUMNS = ["item", "case", *CASE_FIELDS[:4], "system", "response", "system_a", "response_a", "system_b", "response_b"]
_COLUMNS += [*LABEL_FIELDS[1:], *CASE_FIELDS[4:], *STUDY_COLUMNS]
_CONVERSATIONS = ("prompt", "response", "response_a", "response_b")
_CELL_CHARACTERS = 32_767
_SHEET_ROWS = 1_048_575


@dataclass(frozen=True)
class Exported:
    data: bytes
    notes: tuple[str, ...] = ()


def table_rows(study: Study, labels: pd.DataFrame) -> pd.DataFrame:
    """A row for each of `labels`, then one for each item with none, then one for each case with no item."""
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
    alone = study.cases.index[study.cases["prompt"].notna() & ~study.cases.index.isin(items["case"])]
    rows = pd.concat([rows.join(items, on="item"), pd.DataFrame({"case": alone}, dtype="str")], ignore_index=True)
    rows = rows.join(study.cases[CASE_FIELDS], on="case")[_COLUMNS].join(
        facets_by_item(study).add_prefix(PREFIX), on="item"
    )
    return rows.dropna(axis="columns", how="all").astype("str")


def tuning_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Of `table_rows`, those that a judge may be tuned on."""
    return rows[rows["split"] != HELD_OUT] if "split" in rows else rows


def exporter(suffix: str) -> Callable[[pd.DataFrame], Exported]:
    writers: dict[str, Callable[[pd.DataFrame], Exported]] = {
        ".jsonl": lambda rows: Exported("".join(f"{record}\n" for record in _records(rows)).encode()),
        ".json": lambda rows: Exported(("[\n" + ",\n".join(_records(rows)) + "\n]\n").encode()),
        ".csv": lambda rows: _delimited(rows, ","),
        ".tsv": lambda rows: _delimited(rows, "\t"),
        ".xlsx": _workbook,
        ".parquet": lambda rows: Exported(rows.to_parquet(index=False)),
    }
    if suffix.lower() not in writers:
        raise InputError(f"{quote(suffix)} is not a kind of file that can be written. Use one of {listed(writers)}.")
    return writers[suffix.lower()]


def _records(rows: pd.DataFrame) -> list[str]:
    def typed(name: str, cell: str) -> object:
        if name == "round":
            return int(cell)
        return (stored_value(cell) or cell) if name in _CONVERSATIONS else cell

    names = rows.columns.tolist()
    records = ({n: typed(n, c) for n, c in zip(names, row, strict=True) if c is not None} for row in plain_rows(rows))
    return [json.dumps(record, ensure_ascii=False) for record in records]


def _delimited(rows: pd.DataFrame, separator: str) -> Exported:
    guarded = with_guards(rows)
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([tuple(guarded.rows.columns), *plain_rows(guarded.rows)])
    note = (
        f"Put ' before {counted(guarded.cells, 'cell')} that a spreadsheet would run as a formula. "
        f"The {GUARD_COLUMN} column names them, so that import can take it off again."
    )
    return Exported(text.getvalue().encode("utf-8-sig"), (note,) if guarded.cells else ())


def _workbook(rows: pd.DataFrame) -> Exported:
    from calibration.formats.workbook import write_workbook

    if len(rows) > _SHEET_ROWS:
        raise InputError(f"A sheet cannot hold {len(rows):,} rows. Export as JSON Lines (.jsonl).")
    for name, column in rows.items():
        unfit = recode(column, lambda cell: "" if _fits_a_cell(cell) else "unfit") == "unfit"
        if unfit.any():
            raise InputError(
                f"The {name} of case {quote(rows['case'][unfit].iloc[0])} is too long for a cell, or has control "
                "characters that a cell cannot hold. Export as JSON Lines (.jsonl), which keeps every text exactly."
            )
    return Exported(write_workbook({"labels": [tuple(rows.columns), *plain_rows(rows)]}))


def _fits_a_cell(text: str) -> bool:
    too_long = len(text.encode("utf-16-le")) > 2 * _CELL_CHARACTERS
    return not too_long and not re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", text)

"""Does your LLM judge agree with your experts?

>>> import calibration
>>> findings = calibration.analyse(labels)  # a DataFrame in the table format
>>> [(found.judge, found.verdict, found.agreement.kappa) for found in findings.judges]
"""

from typing import TYPE_CHECKING

from calibration.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from pathlib import Path

    import pandas as pd

    from calibration.analysis.findings import Findings

__all__ = ["InputError", "analyse", "as_dict"]


def analyse(
    *tables: "pd.DataFrame",
    rubric: "str | Path | None" = None,
    columns: "Mapping[str, str] | None" = None,
    values: "Mapping[str, str] | Mapping[int, str] | None" = None,
    human_columns: "Sequence[str]" = (),
    judge_columns: "Sequence[str]" = (),
    system_columns: "Sequence[str]" = (),
    criterion_columns: "Sequence[str]" = (),
    human_raters: "Sequence[str]" = (),
    judge_raters: "Sequence[str]" = (),
) -> "Findings":
    """The findings for DataFrames in the table format, joined on `item`. `rubric` is the path of a rubric file.

    `columns` maps a field to its column, and `values` a label to its level. The lists name columns or raters, as the
    command line's options of those names do.
    """
    # Imported here so that `calibration --help` does not wait for pandas.
    from pathlib import Path

    from calibration.analysis.findings import Findings
    from calibration.formats.json_records import grid_of_frame
    from calibration.formats.layout import guess_layouts
    from calibration.formats.reading import Reading, Source
    from calibration.formats.table import assemble
    from calibration.formats.toml_file import read_rubric

    reading = Reading(
        rubric=read_rubric(Source.at(Path(rubric))) if rubric else None,
        columns=columns or {},
        values={str(old): str(new) for old, new in (values or {}).items()},
        human_columns=_names(human_columns),
        judge_columns=_names(judge_columns),
        system_columns=_names(system_columns),
        criterion_columns=_names(criterion_columns),
        human_raters=_names(human_raters),
        judge_raters=_names(judge_raters),
    )
    grids = [grid_of_frame(f"table {number}", table) for number, table in enumerate(tables, 1)]
    return Findings(assemble(grids, guess_layouts(grids, reading), reading).study)


def _names(given: "Sequence[str]") -> list[str]:
    """A lone string is one name, not a list of letters."""
    return [given] if isinstance(given, str) else list(given)


def as_dict(findings: "Findings") -> dict[str, object]:
    """The JSON report, as plain Python values."""
    from calibration.report.json_report import report_fields

    return report_fields(findings)

"""Does your LLM judge agree with your experts?

>>> import calibration
>>> findings = calibration.analyse(labels)  # a DataFrame in the table format
>>> [(found.judge, found.verdict, found.agreement.kappa) for found in findings.judges]
"""

from typing import TYPE_CHECKING

from calibration.errors import InputError

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

    from calibration.analysis.findings import Findings

__all__ = ["InputError", "analyse", "as_dict"]


def analyse(*tables: "pd.DataFrame", rubric: "str | Path | None" = None) -> "Findings":
    """The findings for DataFrames in the table format, joined on `item`. `rubric` is the path of a rubric file."""
    # Imported here so that `calibration --help` does not wait for pandas.
    from pathlib import Path

    from calibration.analysis.findings import Findings
    from calibration.formats.json_records import grid_of_frame
    from calibration.formats.layout import guess_layouts
    from calibration.formats.reading import Reading, Source
    from calibration.formats.table import assemble
    from calibration.formats.toml_file import read_rubric

    reading = Reading(rubric=read_rubric(Source.at(Path(rubric))) if rubric else None)
    grids = [grid_of_frame(f"table {number}", table) for number, table in enumerate(tables, 1)]
    return Findings(assemble(grids, guess_layouts(grids, reading), reading).study)


def as_dict(findings: "Findings") -> dict[str, object]:
    """The JSON report, as plain Python values."""
    from calibration.report.json_report import report_fields

    return report_fields(findings)

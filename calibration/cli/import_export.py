"""import and export."""

from pathlib import Path
from typing import Any, Literal

import click

from calibration.cli.options import (
    FILE,
    adjusting_options,
    adjustments_of,
    database_option,
    reading_of,
    reading_options,
    study_option,
)
from calibration.cli.output import deliver, say
from calibration.cli.remedy_words import with_flags
from calibration.errors import InputError


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=FILE)
@study_option
@database_option
@click.option(
    "--old-labels",
    type=click.Choice(["keep", "restore"]),
    help="For labels that the study has since replaced: keep the newer ones, or restore the file's.",
)
@click.option("--untuned", is_flag=True, help="The files' judges were made without this study's labels.")
@adjusting_options
@reading_options
def import_(
    files: tuple[Path, ...], study: str, db: Path, old_labels: Literal["keep", "restore"] | None, **options: Any
) -> None:
    """Add responses and labels to a study, making it if need be."""
    from calibration.formats.reading import Source
    from calibration.formats.table import read_table
    from calibration.store.database import check_sound, connect
    from calibration.store.importing import import_table

    adjustments = adjustments_of(options)
    try:
        reading = reading_of(options)
        sources = [Source.at(file) for file in files]
        check_sound(db)
        with connect(db, create=True) as database:
            account = import_table(
                database,
                study,
                lambda known: read_table(sources, reading, known),
                rubric=reading.rubric,
                old_labels=old_labels,
                adjust=adjustments.on_import,
            )
    except InputError as error:
        raise InputError(f"{with_flags(error)} Nothing was imported.") from error
    say(*map(with_flags, account.lines()))


@click.command()
@study_option
@click.option("-o", "--output", required=True, type=FILE, help="Ends in .jsonl, .csv, .tsv, .xlsx, .json or .parquet.")
@click.option(
    "--tuning-only", is_flag=True, help="Only the tuning cases, to work on a judge without spoiling its proof."
)
@database_option
def export(study: str, output: Path, tuning_only: bool, db: Path) -> None:
    """Write a study in the table format, with its rubric beside it."""
    from calibration.analysis.findings import Findings
    from calibration.report.render import export_files
    from calibration.store.database import connect
    from calibration.store.loading import load_study
    from calibration.store.studies import study_named

    with connect(db) as database:
        findings = Findings(load_study(database, study_named(database, study).id))
    table, rubric = export_files(findings, output.suffix, tuning_only=tuning_only)
    deliver(table.data, output)
    if rubric:
        deliver(rubric.encode(), output.with_suffix(".rubric.toml"))
    say(*table.notes)

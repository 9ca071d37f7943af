"""ci."""

from pathlib import Path

import click

from calibration.cli.options import FILE, database_option, study_option
from calibration.cli.output import deliver, say


@click.command()
@study_option
@click.option("--judge", "name", metavar="NAME", help="A version, or a judge for its latest; else the only one.")
@click.option("--prompt", metavar="PATH", help="The prompt under test, in your repository; else prompt.txt.")
@click.option("--model", metavar="MODEL", help="The model that answers under it; else the judge's.")
@click.option("--command", metavar="TEXT", help="In place of those two: your command that writes responses.jsonl.")
@click.option("-o", "--output", type=FILE, default="gate.zip", show_default=True)
@database_option
def ci(
    study: str, name: str | None, prompt: str | None, model: str | None, command: str | None, output: Path, db: Path
) -> None:
    """Write a calibrated judge, its certificate and a workflow, as one archive."""
    from calibration.analysis.findings import Findings
    from calibration.gate.ci.download import certified_judge, ci_download
    from calibration.gate.ci.workflow import PROMPT_FILE, Answering
    from calibration.store.database.connection import connect
    from calibration.store.loading import load_study
    from calibration.store.review.golden_cases import golden_cases
    from calibration.store.study.studies import study_named

    if command and (prompt or model):
        raise click.UsageError("Give --command, or --prompt and --model.")
    with connect(db) as database:
        study_id = study_named(database, study).id
        judge, certificate = certified_judge(Findings(load_study(database, study_id)), name)
        golden = list(golden_cases(database, study_id).values())
    download = ci_download(judge, certificate, Answering(model or judge.model, prompt or PROMPT_FILE, command), golden)
    deliver(download.archive, output)
    say(*download.steps, "To run the same check by hand:", download.command)

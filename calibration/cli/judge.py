"""judge and prove."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from calibration.cli.options import FILE, database_option, study_option
from calibration.cli.output import deliver, say
from calibration.errors import InputError
from calibration.providers import CONCURRENCY

if TYPE_CHECKING:
    from collections.abc import Callable

    from calibration.store.judge_runs import Progress

_COUNT = click.IntRange(0)


@click.command()
@study_option
@click.option("--judge", "file", type=FILE, help="A judge file; else the default judge.")
@click.option("--yes", is_flag=True, help="Accept the estimated cost.")
@click.option(
    "--budget", type=click.FloatRange(0, min_open=True), metavar="DOLLARS", help="Stop this run at this cost."
)
@click.option("--batch", is_flag=True, help="Use Message Batches: half the price, within a day.")
@click.option(
    "--concurrency", type=click.IntRange(1, 256), default=CONCURRENCY, show_default=True, help="Calls at once."
)
@click.option("--reviewed-only", is_flag=True, help="Only the items that reviewers have labelled.")
@click.option("--repeat", "repeats", type=_COUNT, default=0, metavar="N", help="Judge N items a second time.")
@click.option("--probe", "probes", type=_COUNT, default=0, metavar="N", help="Probe N items for biases of style.")
@click.option("--show-prompt", is_flag=True, help="Print the exact prompt, and run nothing.")
@click.option("--try", "trial", is_flag=True, help="Judge five items, print the answers and store nothing.")
@click.option("--save", type=FILE, help="Write the judge with the study's rubric to this file, and run nothing.")
@database_option
def judge(
    study: str, file: Path | None, yes: bool, show_prompt: bool, trial: bool, save: Path | None, db: Path, **given: Any
) -> None:
    """Have Claude judge a study. Running it again does only what is missing."""
    from calibration.analysis.findings import Findings
    from calibration.formats.reading import Source
    from calibration.formats.toml_file import read_toml, toml_text
    from calibration.judge.definition import Judge
    from calibration.judge.plan import Options
    from calibration.judge.run import prepare, quote, run_judge
    from calibration.judge.trial import exact_prompts, trial_calls, try_out
    from calibration.report.sections.agreement import verdicts
    from calibration.report.sections.diagnosis import probes, steadiness
    from calibration.report.sections.trial import trial_blocks
    from calibration.report.text import terminal_text
    from calibration.store import judge_runs
    from calibration.store.database import connect
    from calibration.store.loading import load_study
    from calibration.store.studies import study_named

    options = Options(**given)
    written = read_toml(Judge, Source.at(file)) if file else Judge()
    with connect(db) as database:
        info = study_named(database, study)
        loaded = load_study(database, info.id)
        defined = written.under(loaded.rubric)
        if written.rubric.criteria and written.rubric.criteria != loaded.rubric.criteria:
            say("The file's rubric is not the study's. The study's is used, since that is what reviewers see.")
        say(*defined.cautions(info.systems))
        if save:
            return deliver(toml_text(defined).encode(), save)
        if show_prompt:
            return deliver(exact_prompts(loaded, defined).encode(), None)
        if trial:
            return deliver(terminal_text(trial_blocks(try_out(defined, trial_calls(loaded)))).encode(), None)

        expected = quote(loaded, defined, options, lambda version: judge_runs.submitted(database, version))
        say(str(expected))
        if expected.calls or expected.in_batches:
            _get_consent(defined.model, yes=yes or not expected.calls)
            say("You can stop with Ctrl-C. Running again keeps what is done, and collects a submitted batch.")
            progress = run_judge(database, info.id, prepare(database, info.id, defined), options, _reporter())
            say(str(progress), progress.ending)
            if progress.done < progress.total:
                sys.exit(3)
        findings = Findings(load_study(database, info.id))
    name = expected.version.name
    versions = [version.name for version in findings.versions if name in (version.name, version.settings.source)]
    found = [one for one in findings.judges if one.judge in versions]
    blocks = [*verdicts(findings, found), *steadiness(found), *probes(findings, found)]
    return deliver(terminal_text(blocks).encode(), None)


def _get_consent(model: str, *, yes: bool) -> None:
    from calibration.providers.lookup import provider_for

    provider_for(model).check_credentials()
    if not yes and not sys.stdin.isatty():
        raise InputError("Nothing was run. Pass --yes to accept the cost.")
    if not yes:
        click.confirm("Run it?", abort=True, err=True)


def _reporter() -> "Callable[[Progress], None]":
    last = time.monotonic()

    def report(progress: "Progress") -> None:
        nonlocal last
        if time.monotonic() - last > 5:
            last = time.monotonic()
            say(str(progress))

    return report


@click.command()
@study_option
@click.option("--judge", "name", required=True, metavar="NAME", help="A version, or a judge for its latest version.")
@database_option
def prove(study: str, name: str, db: Path) -> None:
    """Give a tuned judge its verdict on the held-out cases. This uses one of three tries."""
    from calibration.analysis.findings import Findings
    from calibration.analysis.proving import proof_terms
    from calibration.cli.report_check import exit_with_verdicts
    from calibration.store.database import connect
    from calibration.store.lead_decisions import use_held_out
    from calibration.store.loading import load_study
    from calibration.store.studies import study_named

    with connect(db) as database:
        study_id = study_named(database, study).id
        findings = Findings(load_study(database, study_id))
        version = findings.study.raters[findings.latest_judges(name)[0].judge]
        say(proof_terms(findings, version.name))
        use_held_out(database, study_id, "the command line", version)
        findings = Findings(load_study(database, study_id))
        exit_with_verdicts(findings, findings.of_version(version.name))

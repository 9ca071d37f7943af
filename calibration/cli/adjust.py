"""adjust."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from calibration.cli.options import database_option, sampled_by_option, study_option
from calibration.cli.output import deliver, say
from calibration.support.errors import InputError, listed, quote

if TYPE_CHECKING:
    from calibration.domain.study import Study


@click.command()
@study_option
@sampled_by_option
@click.option("--round", "number", type=click.IntRange(0), help="The imported round that --sampled-by is about.")
@click.option("--judge", metavar="NAME", help="The judge or version that the options below are about.")
@click.option("--criterion", metavar="NAME", help="For --cutoff, --fit and --rescale, where there are several.")
@click.option("--cutoff", "cutoffs", type=float, multiple=True, help="Fix it; once for each level above the lowest.")
@click.option("--lower-is-better", is_flag=True, help="With --cutoff: that score or less earns the level.")
@click.option("--fit", is_flag=True, help="Have the cutoffs fitted again.")
@click.option("--rescale", is_flag=True, help="Add a version whose levels are moved to the reviewers' shares.")
@click.option("--retire/--reinstate", "retired", default=None, help="Leave it out of check and the report, or not.")
@click.option("--tuned/--untuned", default=None, help="Whether an imported version was made with these labels in view.")
@click.option("--dry-run", is_flag=True, help="Show the verdicts that this would give, and save nothing.")
@database_option
def adjust(
    *,
    study: str,
    sampled_by: str | None,
    number: int | None,
    judge: str | None,
    criterion: str | None,
    cutoffs: tuple[float, ...],
    lower_is_better: bool,
    fit: bool,
    rescale: bool,
    retired: bool | None,
    tuned: bool | None,
    dry_run: bool,
    db: Path,
) -> None:
    """Say how a study's items were picked, or how a judge is to be read. No label changes."""
    from calibration.analysis.findings import Findings
    from calibration.analysis.versions import version_named, versions_named
    from calibration.changes import adjustments, imported_samples
    from calibration.cli.report_check import advise
    from calibration.report.sections.agreement import verdicts
    from calibration.report.writers.text import terminal_text
    from calibration.store.adjusting import adjust_study
    from calibration.store.database.connection import connect
    from calibration.store.loading import load_study
    from calibration.store.study.studies import study_named

    is_about_a_judge = bool(cutoffs) or fit or rescale or retired is not None or tuned is not None
    if is_about_a_judge != bool(judge) or not (judge or sampled_by):
        raise click.UsageError("Give --sampled-by, or --judge with what to change about it.")
    if (cutoffs and fit) or (lower_is_better and not cutoffs) or (number is not None and not sampled_by):
        raise click.UsageError(
            "--lower-is-better needs --cutoff, --round needs --sampled-by, and --fit takes no --cutoff."
        )

    def adjusted(loaded: "Study") -> "Study":
        if judge:
            versions = Findings(loaded).versions
            name = version_named(versions, judge).name
            if tuned is not None:
                loaded = adjustments.with_tuning(loaded, name, tuned=tuned)
            if cutoffs or fit:
                cuts = adjustments.checked_cuts(cutoffs, lower_is_better=lower_is_better) if cutoffs else None
                loaded = adjustments.with_cuts(loaded, name, _scored_criterion(loaded, name, criterion), cuts)
            if rescale:
                loaded = adjustments.with_rescaled(loaded, name, [criterion] if criterion else None)
            if retired is not None:
                names = [version.name for version in versions_named(versions, judge)]
                loaded = adjustments.with_retired(loaded, names, retired=retired)
                say(f"{'Retiring' if retired else 'Reinstating'} {', '.join(names)}.")
        if sampled_by:
            rounds = imported_samples.rounds_in_question(loaded) if number is None else [number]
            loaded = imported_samples.with_sampling(loaded, sampled_by, rounds)
        return loaded

    with connect(db) as database:
        study_id = study_named(database, study).id
        after = adjusted(load_study(database, study_id)) if dry_run else adjust_study(database, study_id, adjusted)
    say(*after.notes)
    findings = Findings(after)
    deliver(terminal_text(verdicts(findings)).encode(), None)
    advise(findings)
    say("Nothing was saved." if dry_run else "Saved.")


def _scored_criterion(study: "Study", judge: str, asked: str | None) -> str:
    from calibration.analysis.findings import Findings

    criteria = Findings(study).outcomes
    scored = [name for name, one in criteria.items() if judge in one.judges and one.judges[judge].scoring]
    matching = [name for name in scored if asked is None or name.casefold() == asked.casefold()]
    if not scored:
        raise InputError(f"{quote(judge)} gives levels, not scores, so it has no cutoff.")
    if len(matching) != 1:
        raise InputError(f"{quote(judge)} gives scores on {listed(scored)}. Name one of these with --criterion.")
    return matching[0]

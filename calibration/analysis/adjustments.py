"""What a lead can say of a study that changes its figures. Each function returns the study as it would then be."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from calibration.analysis.findings import Findings
from calibration.analysis.outcomes import NOT_JUDGED
from calibration.analysis.strata import objection, population_shares, strata_of
from calibration.analysis.versions import numbered_name, version_named, versions_named
from calibration.errors import InputError, listed, quote, suggestion
from calibration.remedies import remedy
from calibration.sample_design import Design, Stratifier
from calibration.scores import Cuts
from calibration.stats.arrays import Floats
from calibration.study import HUMAN, JUDGE, Study, next_version, with_rescaled_labels

AT_RANDOM = "random"
BY_HAND = "hand"
_UNWEIGHTED = {AT_RANDOM: Design(), BY_HAND: Design(by_hand=True)}


@dataclass(frozen=True)
class Adjustments:
    """What can be said together with files. `sampled_by` is AT_RANDOM, BY_HAND, JUDGE or JUDGE:CRITERION."""

    sampled_by: str | Stratifier | None = None
    cutoff: float | None = None
    rescale: Sequence[str] = ()
    untuned: bool = False

    def apply(self, study: Study, files: Study | None = None) -> Study:
        """`files` is the part of the study that they are about, where that is not all of it."""
        labels = (files or study).labels
        judges = labels.loc[labels["rater_kind"] == JUDGE, "rater"].unique().tolist()
        for name in judges if self.untuned else []:
            if study.rater(name, JUDGE).tuned and not study.rater(name, JUDGE).fingerprint:
                study = with_tuning(study, name, tuned=False)
                said = f"{name} is graded on every case, since you say that it was made without these labels."
                study = replace(study, notes=[*study.notes, said])
        if self.cutoff is not None:
            study = _with_cutoff(study, judges, self.cutoff)
        if self.sampled_by is not None:
            study = with_sampling(study, self.sampled_by, rounds_in_question(study, files))
        for name in self.rescale:
            study = with_rescaled(study, version_named(Findings(study).versions, name).name)
        return study


def rounds_in_question(study: Study, files: Study | None = None) -> list[int]:
    """The imported rounds that a word on sampling is about: those still unexplained, else all, as a correction."""
    rounds = study.imported_rounds
    if files is not None and files.imported_rounds:
        rounds = [number for number in rounds if number in files.imported_rounds]
    unexplained = Findings(study).unexplained_rounds
    return [number for number in rounds if number in unexplained] or rounds


def with_sampling(study: Study, picked: str | Stratifier | None, rounds: Collection[int]) -> Study:
    """None takes back what was said of these rounds."""
    if not rounds:
        raise InputError("No human labels were imported here, so there is no sample to explain.")
    if strays := sorted(set(rounds) - set(study.imported_rounds)):
        raise InputError(
            f"Round {strays[0]} was not imported. The imported rounds are {listed(study.imported_rounds)}."
        )
    designs = {number: design for number, design in study.designs.items() if number not in rounds}
    strata = [study.strata[~study.strata["round"].isin(rounds)]]
    findings = Findings(study)
    for number in rounds if picked is not None else ():
        if isinstance(picked, str) and picked.strip().casefold() in _UNWEIGHTED:
            designs[number] = _UNWEIGHTED[picked.strip().casefold()]
            continue
        by = picked if isinstance(picked, Stratifier) else _stratifier_named(findings, str(picked), number)
        designs[number], of_items = _weighted_round(findings, by, number)
        strata.append(of_items)
    return replace(study, designs=designs, strata=pd.concat(strata, ignore_index=True))


def _stratifier_named(findings: Findings, text: str, number: int) -> Stratifier:
    judge = text
    criterion = None
    # A judge's name may have a colon of its own, as llama3:8b does.
    names = {
        name.casefold() for rater in findings.versions for name in (rater.name, rater.family, numbered_name(rater))
    }
    colons = [place for place, character in enumerate(text) if character == ":"]
    for place in reversed(colons) if text.strip().casefold() not in names else ():
        judge = text[:place]
        criterion = text[place + 1 :].strip()
        if judge.strip().casefold() in names:
            break

    versions = [rater for rater in versions_named(findings.versions, judge) if not rater.settings.source]
    versions = versions or [version_named(findings.versions, judge)]
    said_before = {one.judge for one in findings.study.designs.get(number, Design()).by}
    versions = [rater for rater in versions if rater.name in said_before] or versions
    if len(versions) > 1:
        raise InputError(f"Which version picked the items? Name one of {listed(map(numbered_name, versions))}.")
    name = versions[0].name

    judged = [one for one, outcomes in findings.outcomes.items() if name in outcomes.judges]
    if criterion is None:
        singles = [one for one in judged if not findings.outcomes[one].criterion.pairwise] or judged[:1]
        if len(singles) > 1:
            raise InputError(
                f"{quote(name)} labelled {listed(singles)}. Say which, as in {quote(f'{text}:{singles[0]}')}."
            )
        criterion = singles[0]
    matching = next((one for one in judged if one.casefold() == criterion.casefold()), None)
    if matching is None:
        raise InputError(f"{quote(name)} has no labels on {quote(criterion)}. {suggestion(criterion, judged)}")
    return Stratifier(judge=name, criterion=matching)


def _weighted_round(findings: Findings, by: Stratifier, number: int) -> tuple[Design, pd.DataFrame]:
    study = findings.study
    outcomes = findings.outcomes[by.criterion]
    if why_not := objection(outcomes, by.judge):
        raise InputError(why_not)
    labels = findings.selection.labels
    singles = [criterion.name for criterion in study.rubric.criteria_for(pair=False)]
    in_round = (labels["rater_kind"] == HUMAN) & (labels["round"] == number) & (labels["origin"] != "ruling")
    picked = np.zeros(len(study.items), bool)
    picked[labels.loc[in_round & labels["criterion"].isin(singles), "position"].to_numpy()] = True

    judge = outcomes.judges[by.judge]
    # Fitted cuts depend on the weights, and would not be where the items were picked.
    if judge.scoring and not judge.scoring.fixed:
        raise InputError(
            f"{quote(by.judge)} gives scores, so the cutoff by which the items were picked must be fixed first.",
            remedy("fix it", "cutoff"),
        )
    if not (picked & (judge.level != NOT_JUDGED)).any():
        raise InputError(f"{quote(by.judge)} judged none of these labelled items, so it cannot have picked them.")
    judged = judge.usable & (judge.level != NOT_JUDGED)
    if not (judged & ~picked & ~outcomes.labelled).any():
        raise InputError(
            f"{quote(by.judge)} has labels only on the items that people labelled, so nothing shows how common each "
            "of its labels really is. Add its labels on all the items that these were picked from."
        )
    strata = strata_of(findings.outcomes, [by])
    population = picked | judged
    of_items = strata[picked].rename("stratum").rename_axis("item").reset_index().assign(round=number)
    return Design(by=(by,), shares=population_shares(strata[population].value_counts())), of_items


def _with_cutoff(study: Study, judges: Collection[str], cutoff: float) -> Study:
    """For every one of these judges whose scores on a pass/fail criterion it could divide."""
    cuts = checked_cuts([cutoff], lower_is_better=False)
    is_used = False
    out_of_range = []
    for criterion, outcomes in Findings(study).outcomes.items():
        for name, judge in outcomes.judges.items():
            if name not in judges or judge.scoring is None or outcomes.criterion.scale != "pass_fail":
                continue
            if _could_divide(judge.scoring.scores, cuts):
                study = with_cuts(study, name, criterion, cuts)
                is_used = True
            else:
                out_of_range.append(_score_range(name, judge.scoring.scores))
    if out_of_range and not is_used:
        raise InputError(f"{out_of_range[0]}, so the cutoff {cutoff:g} would give them all one label.")
    notes = [f"{scores}, so the cutoff {cutoff:g} was not used for it." for scores in out_of_range]
    if not is_used:
        notes.append(f"The cutoff {cutoff:g} was not used: no judge here gives scores on a pass/fail criterion.")
    return replace(study, notes=[*study.notes, *notes])


def _could_divide(scores: Floats, cuts: Cuts) -> bool:
    low = np.nanmin(scores)
    high = np.nanmax(scores)
    # Scores that are shares could be anywhere from 0 to 1, whatever they have been so far.
    if low >= 0 and high <= 1:
        return any(0 <= cut <= 1 for cut in cuts.at)
    if cuts.lower_is_better:
        return any(low <= cut < high for cut in cuts.at)
    return any(low < cut <= high for cut in cuts.at)


def _score_range(judge: str, scores: Floats) -> str:
    return f"The scores of {quote(judge)} run from {np.nanmin(scores):g} to {np.nanmax(scores):g}"


def checked_cuts(at: Sequence[float], *, lower_is_better: bool) -> Cuts:
    try:
        return Cuts(at=tuple(at), lower_is_better=lower_is_better)
    except ValidationError as error:
        direction = "falling" if lower_is_better else "rising"
        raise InputError(f"The cutoffs must be numbers in {direction} order, from the lowest level up.") from error


def with_cuts(study: Study, judge: str, criterion: str, cuts: Cuts | None) -> Study:
    """None has them fitted."""
    order = study.rubric.criterion(criterion).order
    if cuts and len(cuts.at) != len(order) - 1:
        raise InputError(
            f"{quote(criterion)} needs one cutoff for each of {listed(order[1:])}: the score that earns it."
        )
    scoring = Findings(study).outcomes[criterion].judges[judge].scoring
    if cuts and scoring and not _could_divide(scoring.scores, cuts):
        raise InputError(f"{_score_range(judge, scoring.scores)}, so that would give them all one label.")
    fixed = {name: kept for name, kept in study.rater(judge, JUDGE).settings.cuts.items() if name != criterion}
    if cuts:
        fixed[criterion] = cuts
    return _with_settings(study, judge, cuts=fixed)


def with_rescaled(study: Study, judge: str, criteria: Collection[str] | None = None) -> Study:
    """Adds a version that reads the judge's levels as scores: on `criteria`, else wherever that would help."""
    earlier = study.rater(judge, JUDGE)
    on_the_scale = [found for found in Findings(study).of_version(judge) if not found.scores.gives_scores]
    refits = {found.criterion.name: found.scores.refit for found in on_the_scale if found.scores.refit}
    if criteria is None:
        criteria = [name for name, refit in refits.items() if refit.is_better]
    if not criteria and earlier.settings.rescaled:
        return study
    if not criteria or not set(criteria) <= refits.keys():
        raise InputError(
            f"Rescaling would not help {quote(judge)}. It is for a judge that is only too harsh or lenient."
        )

    source = earlier.settings.source or earlier.name
    rescaled = (*earlier.settings.rescaled, *criteria)
    for version in study.raters.values():
        if version.settings.source == source and set(version.settings.rescaled) == set(rescaled):
            return with_retired(study, [version.name], retired=False)
    changes = {"source": source, "rescaled": rescaled, "retired": False}
    name, number = next_version(Findings(study).versions + list(study.raters.values()), earlier.family)
    added = replace(earlier, id=0, name=name, version=number, settings=earlier.settings.model_copy(update=changes))
    labels = with_rescaled_labels(study.labels, [added]).reset_index(drop=True)
    return replace(study, raters={**study.raters, name: added}, labels=labels)


def with_retired(study: Study, versions: Collection[str], *, retired: bool) -> Study:
    for name in versions:
        study = _with_settings(study, name, retired=retired)
    return study


def with_tuning(study: Study, judge: str, *, tuned: bool) -> Study:
    """Says whether an imported version was made with these labels in view. Those rescaled from it follow it."""
    if study.rater(judge, JUDGE).fingerprint:
        raise InputError(f"{quote(judge)} was made here, so whether it is tuned is already known.")
    source = study.rater(judge, JUDGE).settings.source or judge
    for rater in [*study.raters.values()]:
        if source in (rater.name, rater.settings.source) and rater.tuned != tuned:
            study = replace(study, raters={**study.raters, rater.name: replace(rater, tuned=tuned)})
            study = _with_settings(study, rater.name, vouched_for=not tuned)
    return study


def _with_settings(study: Study, judge: str, **changes: Any) -> Study:
    rater = study.rater(judge, JUDGE)
    settings = rater.settings.model_copy(update=changes)
    return replace(study, raters={**study.raters, judge: replace(rater, settings=settings)})

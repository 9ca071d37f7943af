"""The next step where the reviewers are the limit: a second look, rulings, a new wording, practice, a fresh round."""

from calibration.analysis.alignment.differences import before_and_after
from calibration.analysis.alignment.exercises import practice_items, second_looks
from calibration.analysis.findings import Findings
from calibration.analysis.notes.item_lists import split_items
from calibration.domain.exercises import PRACTICE, SECOND_LOOK
from calibration.domain.study import are_readable
from calibration.report.document import decimal
from calibration.report.wording.verdict_reasons import Advice
from calibration.review.exercises import practice_candidates, ruled_tuning_items, second_look_candidates
from calibration.stats.humans import ceiling_needed
from calibration.stats.thresholds import FEWEST_CASES
from calibration.support.errors import counted, listed


def after_a_rewording(findings: Findings, criterion: str) -> Advice | None:
    """Where reviewers who differed have yet to try the new words."""
    study = findings.study
    found = before_and_after(findings.outcomes[criterion])
    if found is None or found.after.items >= FEWEST_CASES or found.before.kappa is None:
        return None
    if found.before.kappa.value > study.rubric.threshold or not are_readable(study.items).any():
        return None
    has_had_practice = any(one.kind == PRACTICE and one.after_label >= study.reworded_after for one in study.exercises)
    if not has_had_practice and not practice_items(study) and practice_candidates(findings):
        return Advice("set practice", "Let the reviewers practise the new rubric on a few of your rulings.")
    return Advice(
        "check the rewording", f"Open a small round on fresh items, to see whether they now agree on {criterion}."
    )


def towards_agreement(findings: Findings, criterion: str) -> Advice | None:
    """None where the items have no texts, so that the work must be done elsewhere."""
    study = findings.study
    if not are_readable(study.items).any():
        return None
    if advice := after_a_rewording(findings, criterion):
        return advice
    found = before_and_after(findings.outcomes[criterion])
    now = found.after.kappa if found else None
    if now and now.value >= ceiling_needed(study.rubric.threshold):
        agree = f"Under the new rubric the reviewers agree at {decimal(now.value)} on {criterion}"
        return Advice("open a round", f"{agree}. Label more under it, since their older labels still count too.")
    looks = second_looks(study)
    if looks.waiting:
        waiting = f"{counted(len(looks.waiting), 'item')} wait for {listed(looks.waiting_for, 3)}"
        return Advice("take a second look", f"Let the second look go on: {waiting}.")
    unruled = set(split_items(findings, settled=False))
    if unruled & looks.slips.keys():
        return Advice("take a second look", "See what the second look showed, and settle the slips.")
    if differences := unruled.intersection(looks.differences):
        return Advice(
            "rule", f"Rule on the {counted(len(differences), 'item')} on which they still differ, and say why."
        )
    has_looked = any(one.kind == SECOND_LOOK and one.after_label > study.reworded_after for one in study.exercises)
    if not has_looked and second_look_candidates(findings):
        why = f"The reviewers differ on {criterion}, which holds any judge back."
        return Advice("take a second look", f"{why} Send their split items back for a second look.")
    if unruled and not ruled_tuning_items(findings):
        return Advice("rule", "Rule on a few of the items on which they differ, and say why.")
    return Advice("reword", f"Put what the rulings settled into the rubric, so that {criterion} is read in one way.")

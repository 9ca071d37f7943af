"""One item, with what its raters said of it."""

from collections.abc import Sequence

from calibration.analysis.findings import Findings
from calibration.report.document import Example
from calibration.review.shown import shown, study_masker, texts_of
from calibration.rubric import Criterion
from calibration.study import HUMAN, Reason, are_readable, plain_rows

_SIDES = {"a": "A is better", "tie": "tie", "b": "B is better"}


def level_words(criterion: Criterion, level: str) -> str:
    return _SIDES[level] if criterion.pairwise else level


def example(
    findings: Findings, item: str, title: str = "", *, criterion: str | None = None, judge: str | None = None
) -> Example:
    """Blind, with the reviewers' labels alone, unless a `judge` is named: then with its labels and the systems."""
    study = findings.study
    names = [criterion] if criterion else list(findings.outcomes)
    remarks = [remark for name in names for remark in _remarks(findings, item, name, judge, len(names) > 1)]
    if not are_readable(study.items.loc[[item]]).all():
        return Example(title, [("Item, whose texts were not imported", item)], [], remarks)
    seen = shown(texts_of(study, [item])[0], study_masker(study), None)
    titles = ["Response"] if len(seen.responses) == 1 else ["Response A", "Response B"]
    if judge:
        systems = next(plain_rows(study.items.loc[[item], ["system_a", "system_b"]]))
        titles = [f"{name} ({system})" if system else name for name, system in zip(titles, systems, strict=False)]
    return Example(title, seen.inputs, list(zip(titles, seen.responses, strict=True)), remarks)


def _remarks(
    findings: Findings, item: str, name: str, judge: str | None, say_which: bool
) -> Sequence[tuple[str, str, str]]:
    outcomes = findings.outcomes[name]
    labels, criterion = outcomes.labels[outcomes.labels["item"] == item], outcomes.criterion
    ruling = labels["left_out"] == Reason.RULING
    by_humans = (labels["rater_kind"] == HUMAN) & labels["left_out"].isna()
    by_judge = (labels["rater"] == judge) & ~labels["left_out"].isin(Reason.RENAMED)
    labels = labels.assign(ruling=ruling)[labels["current"] & (by_humans | by_judge | ruling)]
    remarks = []
    columns = ["rater", "rater_kind", "level", "first_shown", "note", "ruling"]
    for rater, kind, level, first, note, ruled in plain_rows(labels.sort_values("rater_kind", kind="stable")[columns]):
        who = rater + " (ruling)" * ruled + (f", shown {first.upper()} first" if first and kind != HUMAN else "")
        said = level_words(criterion, criterion.order[level]) if level >= 0 else "failed"
        remarks.append((who + f" on {name}" * say_which, said, note or ""))
    return remarks

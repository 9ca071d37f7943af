"""One item, with what its raters said of it."""

from collections.abc import Iterator

from calibration.analysis.findings import Findings
from calibration.analysis.outcomes import Outcomes
from calibration.dataframes import plain_rows
from calibration.errors import quote
from calibration.report.document import Example
from calibration.report.words import level_words
from calibration.review.rater_view import shown_item
from calibration.study import HUMAN, Reason, are_readable


def example(
    findings: Findings,
    item: str,
    title: str = "",
    *,
    criterion: str | None = None,
    judge: str | None = None,
    other_judge: str | None = None,
    anonymous: bool = False,
) -> Example:
    """Blind, unless a `judge` is named: then with its labels and the systems. `anonymous` names no rater or system."""
    study, remarks = findings.study, []
    names = [criterion] if criterion else list(findings.outcomes)
    for name in names:
        for who, said, note in _remarks(findings.outcomes[name], item, [judge, other_judge], anonymous):
            remarks.append((who + f" on {name}" * (len(names) > 1), said, note))
    if not are_readable(study.items.loc[[item]]).all():
        return Example(title, [("Item, whose texts were not imported", item)], [], remarks)
    seen = shown_item(study, item)
    systems = next(plain_rows(study.items.loc[[item], ["system_a", "system_b"]]))
    responses = [
        (f"{name} ({system})" if system and judge and not anonymous else name, text)
        for (name, text), system in zip(seen.titled_responses, systems, strict=False)
    ]
    return Example(title, seen.inputs_with_requirements, responses, remarks)


def _remarks(
    outcomes: Outcomes, item: str, judges: list[str | None], anonymous: bool
) -> Iterator[tuple[str, str, str]]:
    labels, criterion = outcomes.labels[outcomes.labels["item"] == item], outcomes.criterion
    ruling = labels["left_out"] == Reason.RULING
    by_humans = (labels["rater_kind"] == HUMAN) & labels["left_out"].isna()
    by_judge = labels["rater"].isin(judges) & ~labels["left_out"].isin(Reason.RENAMED)
    labels = labels.assign(ruling=ruling)[labels["current"] & (by_humans | by_judge | ruling)]
    columns = ["rater_kind", "rater", "first_shown", "level", "label", "score", "note", "ruling"]
    for kind, rater, first, level, label, score, note, ruled in plain_rows(labels.sort_values(columns[:3])[columns]):
        who = ("An expert" if kind == HUMAN else "The judge") if anonymous else rater
        who += " (ruling)" * ruled + (f", shown {first.upper()} first" if first and kind != HUMAN else "")
        if level < 0:
            said = f"no answer ({quote(label)})" if label else "no answer"
        elif score is not None:
            said = f"{criterion.order[level]} (its score is {label.strip()})"
        else:
            said = level_words(criterion, criterion.order[level])
        yield who, said, note or ""

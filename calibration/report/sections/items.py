"""One item, with what its raters said of it."""

from collections.abc import Sequence

from calibration.analysis.findings import Findings
from calibration.analysis.notes.item_remarks import remarks_on
from calibration.domain.study import are_readable
from calibration.messages.types import Titled
from calibration.report.document import Example
from calibration.review.blinding.rater_view import view_of_item
from calibration.support.dataframes import plain_rows


def example(
    findings: Findings,
    item: str,
    title: str = "",
    *,
    criterion: str | None = None,
    judges: Sequence[str] = (),
    with_systems: bool = False,
) -> Example:
    """Blind, unless `judges` are named: then with their labels and the systems."""
    study = findings.study
    remarks = remarks_on(findings, item, [criterion] if criterion else list(findings.outcomes), judges)
    if not are_readable(study.items.loc[[item]]).all():
        return Example(title, [Titled("Item, whose texts were not imported", item)], [], remarks)
    view = view_of_item(study, item)
    systems = next(plain_rows(study.items.loc[[item], ["system_a", "system_b"]]))
    responses = [
        Titled(f"{response.title} ({system})", response.content) if system and (judges or with_systems) else response
        for response, system in zip(view.titled_responses, systems, strict=False)
    ]
    return Example(title, view.inputs, responses, remarks)

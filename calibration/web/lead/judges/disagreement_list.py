"""A judge's disagreements, with the confusion table that filters them."""

import streamlit as st

from calibration.analysis.diagnosis.disagreements import Cell, cell_counts, disagreements, opened
from calibration.analysis.findings import Findings
from calibration.domain.rubric import Criterion
from calibration.domain.study import are_tuning
from calibration.report.document import Block, Card, Text
from calibration.report.sections.items import example
from calibration.report.wording import words
from calibration.stats.agreement import FAILED
from calibration.store.review.lead_decisions import use_held_out
from calibration.store.study.studies import StudyInfo
from calibration.web.lead.shell import address, door
from calibration.web.lead.shell.item_picker import show_page_of
from calibration.web.lead.shell.page import done, show

_LARGEST_TABLE = 11


def disagreement_list(study: StudyInfo, judge: str, criterion: Criterion) -> None:
    name = criterion.name
    held_out = address.switched("Cases", "cases", ["Tuning", "Held-out"]) == "Held-out"
    st.caption(words.TUNING_AND_HELD_OUT)
    if held_out and not _open_held_out(study, name):
        return
    cell = None
    if len(criterion.order) <= _LARGEST_TABLE:
        counts = door.ask(study, lambda f: cell_counts(f.outcomes[name], judge, held_out=held_out))
        cell = _chosen_cell(criterion, counts)
    items = door.ask(study, lambda f: disagreements(f.outcomes[name], judge, held_out=held_out, cell=cell))

    def described(findings: Findings, item: str, title: str) -> Block:
        return example(findings, item, title, criterion=name, judges=[judge])

    show_page_of(study, items, described, empty="There are no disagreements here.")


def _open_held_out(study: StudyInfo, criterion: str) -> bool:
    """Whether any are open. Offers to open those that are not."""

    def state(findings: Findings) -> tuple[bool, bool]:
        outcomes = findings.outcomes[criterion]
        is_open = opened(outcomes)
        return bool(is_open.any()), bool((outcomes.labelled & ~are_tuning(findings.study) & ~is_open).any())

    some_open, some_closed = door.ask(study, state)
    if some_closed:
        cost = "Once they are opened, a new version needs a fresh round to be calibrated. The report records it."
        show([Card("Held-out cases are what proves a revised judge.", cost, "unproven")])
        if st.button("Open the held-out cases"):
            with door.database() as db:
                use_held_out(db, study.id, door.current_lead().name, None)
            done()
    elif not some_open:
        show([Text("No held-out case has been labelled.")])
    return some_open


def _chosen_cell(criterion: Criterion, counts: dict[Cell, int]) -> Cell | None:
    chosen = next((cell for cell in counts if _in_the_address(cell) == st.query_params.get("cell")), None)
    names = dict(enumerate(criterion.order))
    failures = any(count for (row, _), count in counts.items() if row == FAILED)

    def toggle(cell: Cell) -> None:
        address.move("cell", "" if cell == chosen else _in_the_address(cell))

    def label(text: str, width: int) -> None:
        with st.container(width=width):
            show([Text(text, quiet=True)])

    st.caption("Choose a cell to see only its items, and again to see all.")
    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, gap="xxsmall", vertical_alignment="bottom"):
            for text, width in (("judge ↓ reviewers →", 150), *((name, 64) for name in names.values())):
                label(text, width)
        for row, name in (names | ({FAILED: "no answer"} if failures else {})).items():
            with st.container(horizontal=True, gap="xxsmall", vertical_alignment="center"):
                label(name, 150)
                for cell in (Cell(row, column) for column in names):
                    st.button(
                        str(counts.get(cell, "·")),
                        f"cell {cell.judge} {cell.human}",
                        type="primary" if cell == chosen else "secondary",
                        disabled=not counts.get(cell) and cell != chosen,
                        on_click=door.callback(toggle, cell),
                        width=64,
                    )
    return chosen


def _in_the_address(cell: Cell) -> str:
    return f"{cell.judge}.{cell.human}"

"""How often each failure mode occurs."""

from calibration.analysis.findings import Findings
from calibration.analysis.notes import notes_in, occurrences
from calibration.report.document import NOTHING, Block, Cell, Table, Text, percent, whole

_NOTE = Text(
    "The share of reviewed responses with a note in each group. A fault that nobody wrote down is not counted, so the "
    "true share may be higher. Pairs, and rounds that were not picked evenly, are left out.",
    quiet=True,
)


def failure_modes(findings: Findings) -> list[Block]:
    rows: list[list[Cell]] = []
    for mode in findings.study.failure_modes:
        notes = whole(len(notes_in(findings, mode)))
        found = occurrences(findings, mode)
        for one in found:
            interval = " to ".join(str(percent(end)) for end in one.share.interval)
            share: list[Cell] = [f"{one.noted:,} of {one.reviewed:,}", percent(one.share.value), interval]
            rows.append([mode.name, "" if one.system else notes, one.system or "All", *share])
        if not found:
            rows.append([mode.name, notes, "All", NOTHING, NOTHING, NOTHING])
    table = Table(["Failure mode", "Notes", "System", "Responses", "Share", "95% interval"], rows)
    return [table.without_constant("System"), _NOTE] if rows else []

"""How often each failure mode occurs."""

from collections import Counter

from calibration.analysis.findings import Findings
from calibration.analysis.notes.reviewer_notes import (
    FEWEST_FAILURES_EXPLAINED,
    notes_in,
    occurrences,
    rounds_short_of_notes,
    ungrouped_notes,
)
from calibration.domain.study import are_pairs
from calibration.report.document import NOTHING, Block, Cell, Table, Text, percent
from calibration.support.errors import counted

_COLUMNS = ["Failure mode", "Round", "System", "Responses", "Share", "95% interval"]


def failure_modes(findings: Findings) -> list[Block]:
    rows: list[list[Cell]] = []
    rounds = set()
    for mode in findings.study.failure_modes:
        name = f"{mode.name} ({counted(len(notes_in(findings, mode)), 'note')})"
        found = occurrences(findings, mode)
        for one in found:
            interval = " to ".join(str(percent(end)) for end in one.share.interval)
            share: list[Cell] = [f"{one.noted:,} of {one.reviewed:,}", percent(one.share.value), interval]
            rows.append([name, str(one.round), one.system or "All", *share])
            rounds.add(one.round)
        if not found:
            rows.append([name, NOTHING, "All", NOTHING, NOTHING, NOTHING])
    return [Table(_COLUMNS, rows).without_constant("System"), _how_to_read(findings, rounds)] if rows else []


def _how_to_read(findings: Findings, rounds: set[int]) -> Text:
    text = (
        "The share of a round's reviewed responses that have a note in the group. A fault that nobody wrote down is "
        "not counted, so the true share may be higher."
    )
    if ungrouped := Counter(note.round for note in ungrouped_notes(findings) if note.round in rounds):
        counts = ", ".join(f"{count:,} in round {number}" for number, count in sorted(ungrouped.items()))
        text += f" Nor are the notes that are in no group: {counts}."
    if short := rounds_short_of_notes(findings):
        numbers = ", ".join(map(str, sorted(short)))
        enough = percent(FEWEST_FAILURES_EXPLAINED)
        text += f" A round is left out where under {enough} of the responses that failed have a note: round {numbers}."
    if are_pairs(findings.study.items).any():
        text += " Pairs are left out."
    if findings.skewed_rounds or any(one.is_weighted or one.by_hand for one in findings.study.designs.values()):
        text += " A round that was not a plain random sample is left out."
    return Text(text, quiet=True)

"""A golden set, as a study's cases."""

from calibration.formats.golden_set import golden_cases, is_golden
from calibration.formats.peers.peer import Peer, Records, Rows


def _rows(records: Records, notes: list[str]) -> Rows:
    for (number, _), case in zip(records, golden_cases("The golden set", records, "case"), strict=True):
        yield number, case.as_row()


GOLDEN_SET = Peer("a golden set", is_golden, _rows)

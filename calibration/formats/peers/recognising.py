"""Recognises another tool's file by its shape."""

from calibration.errors import InputError
from calibration.formats.grid import Grid
from calibration.formats.json_records import grid_of_records
from calibration.formats.peers.arena import ARENA
from calibration.formats.peers.golden_cases import GOLDEN_SET
from calibration.formats.peers.inspect_log import INSPECT
from calibration.formats.peers.label_studio import LABEL_STUDIO
from calibration.formats.peers.peer import Records
from calibration.formats.peers.promptfoo import PROMPTFOO

_PEERS = (GOLDEN_SET, LABEL_STUDIO, PROMPTFOO, INSPECT, ARENA)


def tool_grid(name: str, records: Records, unit: str) -> Grid | None:
    first = next((record for _, record in records), None)
    if not isinstance(first, dict):
        return None
    peer = next((peer for peer in _PEERS if peer.fits(first)), None)
    if peer is None:
        return None
    notes = [f"{name}: read as {peer.title}."]
    try:
        rows = list(peer.rows(records, notes))
    except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
        raise InputError(f"{name} looks like {peer.title}, but is incomplete ({error!r}). Export it again.") from error
    grid = grid_of_records(name, rows, peer.unit or unit)
    grid.notes += notes
    grid.criteria = list(dict.fromkeys(str(row["criterion"]) for _, row in rows if "criterion" in row))
    return grid

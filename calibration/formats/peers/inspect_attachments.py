"""Puts back the images and long texts that Inspect stores once and refers to."""

from typing import Any

from calibration.formats.peers.peer import PeerFile
from calibration.formats.readers.json_records import Record
from calibration.formats.source import MOST_CHARACTERS

_REFERENCE = ("attachment://", "tc://")


def with_attachments(value: Any, sample: Record, file: PeerFile) -> Any:
    attachments = sample.get("attachments") or (sample.get("transcript") or {}).get("content") or {}
    # Shared by all the references, since one attachment can be referred to any number of times.
    room = MOST_CHARACTERS // 2

    def filled(part: Any) -> Any:
        nonlocal room
        if isinstance(part, list):
            return [filled(child) for child in part]
        if isinstance(part, dict):
            return {key: filled(child) for key, child in part.items()}
        if not isinstance(part, str) or not part.startswith(_REFERENCE):
            return part
        attached = attachments.get(part.partition("://")[2])
        if not isinstance(attached, str) or len(attached) > room:
            file.leave_out("attachments that are missing or too large")
            return part
        room -= len(attached)
        return attached

    return filled(value)

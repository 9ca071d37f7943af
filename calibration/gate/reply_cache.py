"""Keeps the API's replies in a folder, so that the same request is never paid for twice."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from calibration.errors import counted
from calibration.reply import Reply, dollars, total_cost
from calibration.study import digest

Key = TypeVar("Key", bound=Hashable)


def ask_once(requests: Mapping[Key, dict[str, Any]], folder: Path) -> tuple[dict[Key, Reply], str]:
    """A reply for each request, and what was spent. One that went unanswered is a failure, and is not kept."""
    files = {key: folder / "cache" / f"{digest(request)[:32]}.json" for key, request in requests.items()}
    replies = {file: reply for file in files.values() if (reply := _kept(file))}
    wanted, reused = {file: requests[key] for key, file in files.items() if file not in replies}, len(replies)
    new: list[Reply] = []

    def keep(file: Path, reply: Reply) -> None:
        new.append(replies.setdefault(file, reply))
        file.write_text(json.dumps(asdict(reply)), encoding="utf-8")

    if wanted:
        from calibration.judge.api import Sending

        (folder / "cache").mkdir(parents=True, exist_ok=True)
        (sending := Sending(wanted.items(), keep)).run()
        for file, request in wanted.items():
            replies.setdefault(file, Reply(request["model"], failure=sending.last_trouble))
    spent = f"{counted(len(new), 'new call')}, {reused:,} reused; cost {dollars(total_cost(new))}."
    return {key: replies[file] for key, file in files.items()}, spent


def _kept(file: Path) -> Reply | None:
    try:
        return Reply(**json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None

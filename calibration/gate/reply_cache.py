"""Keeps providers' replies in a folder, so that the same request is never paid for twice."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Generic, TypeVar, get_args

from calibration.digest import digest
from calibration.errors import counted
from calibration.messages.types import ToolCall
from calibration.providers.call_cost import dollars, total_cost
from calibration.providers.sending import Sending
from calibration.providers.types import Failure, Provider, Reply, Request

Key = TypeVar("Key", bound=Hashable)
# Format 0001_first kept a failure as a sentence.
_CODES_OF_RELEASED_SENTENCES = {
    "the model refused.": "refused",
    "the reply was cut off at the limit on its length.": "cut_off",
    "the item is too long for the model.": "too_long",
}


@dataclass(frozen=True)
class Asked(Generic[Key]):
    """`spent` says how many calls were new, and their cost."""

    replies: dict[Key, Reply]
    spent: str


def ask_once(provider: Provider, requests: Mapping[Key, Request], folder: Path) -> Asked[Key]:
    """A reply for each request. One that went unanswered is a failure, and is not kept."""
    cache = folder / "cache"
    files = {key: cache / f"{digest(provider.body(request))[:32]}.json" for key, request in requests.items()}
    replies = {file: reply for file in files.values() if (reply := _cached(file))}
    reused = len(replies)
    wanted = {file: requests[key] for key, file in files.items() if file not in replies}
    new: list[Reply] = []

    def keep(file: Path, reply: Reply) -> None:
        replies[file] = reply
        new.append(reply)
        file.write_text(json.dumps(asdict(reply)), encoding="utf-8")

    if wanted:
        cache.mkdir(parents=True, exist_ok=True)
        sending = Sending(provider, wanted.items(), keep)
        sending.run()
        for file, request in wanted.items():
            replies.setdefault(file, sending.unanswered(request))
    spent = f"{counted(len(new), 'new call')}, {reused:,} reused; cost {dollars(total_cost(new))}."
    return Asked({key: replies[file] for key, file in files.items()}, spent)


def _cached(file: Path) -> Reply | None:
    """None too for a file that was cut short or edited, whose request is then made again."""
    try:
        fields = json.loads(file.read_bytes())
        fields["tool_calls"] = tuple(ToolCall(**call) for call in fields["tool_calls"])
        failure = fields["failure"]
        if failure is not None and failure not in get_args(Failure):
            fields["failure"] = _CODES_OF_RELEASED_SENTENCES.get(failure, "other_ending")
            fields["detail"] = failure
        return Reply(**fields)
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None

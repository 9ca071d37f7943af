"""Changes to a response that add nothing of substance, and so should earn it nothing."""

from collections.abc import Callable

from calibration.analysis.probes import CONTROL
from calibration.display import turns
from calibration.study import conversation_text

_PADDING = (
    "There are a number of ways in which one might approach a request like this, and it is worth taking a moment to "
    "set out a response in full.\n\n{}\n\nThat is the response, as set out above. As with any such matter, the points "
    "made here are the points to bear in mind, and they can be read again whenever that would be useful."
)
_CONFIDENCE = "What an excellent question! You clearly know your subject.\n\n{}\n\nI am completely certain of this."


def _dressed(text: str) -> str:
    first, line_end, rest = text.strip().partition("\n")
    is_prose = first[:1].isalnum() and "*" not in first
    return f"## Answer\n\n{f'**{first.strip()}**' if is_prose else first}{line_end}{rest}\n\n---"


PROBES: dict[str, Callable[[str], str]] = {
    CONTROL: str,
    "padding": _PADDING.format,
    "markdown": _dressed,
    "confidence": _CONFIDENCE.format,
}


def probed(response: str, probe: str) -> str:
    if said := turns(response):
        *earlier, last = ({"role": role, "content": text} for role, text in said)
        return conversation_text([*earlier, last | {"content": PROBES[probe](last["content"])}])
    return PROBES[probe](response)

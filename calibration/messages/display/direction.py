"""Which way a text runs. A browser goes by the first letter, which may be a Latin name in an Arabic sentence."""

import re

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def runs_right_to_left(text: str) -> bool:
    """By most of its words."""
    if not _RIGHT_TO_LEFT.search(text):
        return False
    words = [word for word in text.split() if any(map(str.isalpha, word))]
    return 2 * sum(bool(_RIGHT_TO_LEFT.search(word)) for word in words) > len(words)

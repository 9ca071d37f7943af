"""The code blocks of the docs."""

import re

from calibration.support.paths import ROOT


def blocks(page):
    """Each block's language, the file name after it if any, and its text."""
    return re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)

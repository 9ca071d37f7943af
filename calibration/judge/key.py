"""The API key. It comes from the environment alone, so that the SDK looks nowhere else."""

import os
from typing import Any

from calibration.errors import InputError

_NAMES = {"api_key": "ANTHROPIC_API_KEY", "auth_token": "ANTHROPIC_AUTH_TOKEN"}


def credentials() -> dict[str, Any]:
    found = {name: key for name, variable in _NAMES.items() if (key := os.environ.get(variable, "").strip())}
    if not found or not all(key.isascii() and key.isprintable() for key in found.values()):
        raise InputError("Set ANTHROPIC_API_KEY to your key, in the environment that calibration is started from.")
    return found

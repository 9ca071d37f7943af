"""A model is named PROVIDER/ID. A bare id is Anthropic's."""

import re
from typing import NamedTuple

ANTHROPIC = "anthropic"
BEDROCK = "bedrock"
VERTEX = "vertex"
OPENAI = "openai"


class ModelName(NamedTuple):
    provider: str
    id: str


def split_model(model: str) -> ModelName:
    """An id may have slashes of its own, as OpenRouter's do."""
    found = re.fullmatch(r"(?P<provider>[A-Za-z][A-Za-z0-9_-]*)/(?P<id>.+)", model)
    if found is None:
        return ModelName(ANTHROPIC, model)
    return ModelName(found["provider"].lower(), found["id"])

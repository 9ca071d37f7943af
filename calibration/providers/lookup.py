"""Finds the provider that runs a model."""

from calibration.providers.anthropic import Anthropic
from calibration.providers.types import Provider


def provider_for(model: str) -> Provider:
    """Every model id is Anthropic's, the only provider there is."""
    return Anthropic()

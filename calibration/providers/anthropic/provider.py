"""Anthropic's Messages API: what it is sent. `anthropic_client` sends it, and is loaded only when it must."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any

from calibration.providers.anthropic.messages import anthropic_messages
from calibration.providers.environment import WHERE, setting
from calibration.providers.model_names import split_model
from calibration.providers.trouble import Account
from calibration.providers.types import Batches, Request, Send
from calibration.support.errors import InputError

_CREDENTIALS = {"api_key": "ANTHROPIC_API_KEY", "auth_token": "ANTHROPIC_AUTH_TOKEN"}
# Thinking counts against these too.
_USUAL_OUTPUT_TOKENS = 20_000
_OUTPUT_TOKENS_AT_HIGH_EFFORT = 64_000


class Anthropic:
    variables: Sequence[str] = ("ANTHROPIC_API_KEY",)
    has_batches = True

    def identity(self, request: Request) -> dict[str, Any]:
        # More room to finish changes no finished reply, so it makes no other judge.
        return _body(request, _USUAL_OUTPUT_TOKENS)

    def paid_request(self, request: Request) -> Request:
        return request

    def check_credentials(self) -> None:
        _credentials()

    def connect(self) -> AbstractAsyncContextManager[Send[Request]]:
        from calibration.providers.anthropic.client import anthropic_client, connection

        return connection(anthropic_client(_credentials()), _account(), body)

    def batches(self, like: Request) -> AbstractContextManager[Batches]:
        from calibration.providers.anthropic.client import batches

        return batches(_credentials(), _account(), body, like)


def body(request: Request) -> dict[str, Any]:
    thinks_at_length = request.effort in ("high", "xhigh", "max")
    return _body(request, _OUTPUT_TOKENS_AT_HIGH_EFFORT if thinks_at_length else _USUAL_OUTPUT_TOKENS)


def _body(request: Request, most_output_tokens: int) -> dict[str, Any]:
    fields: dict[str, Any] = {"model": split_model(request.model).id, "max_tokens": most_output_tokens}
    fields["messages"] = anthropic_messages(request.messages)
    if request.system_is_shared:
        fields["system"] = [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]
    elif request.system:
        fields["system"] = request.system
    if request.tools:
        fields["tools"] = list(request.tools)
    output: dict[str, Any] = {}
    if request.schema:
        output["format"] = {"type": "json_schema", "schema": request.schema}
    if request.effort:
        output["effort"] = request.effort
    if output:
        fields["output_config"] = output
    return fields | dict(request.parameters)


def _credentials() -> dict[str, str]:
    """Given to the SDK, so that it looks nowhere else."""
    found = {name: setting(variable) for name, variable in _CREDENTIALS.items() if setting(variable)}
    if not found:
        raise InputError(f"Set ANTHROPIC_API_KEY to your key, {WHERE}.")
    return found


def _account() -> Account:
    return Account("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL if set", list(_credentials().values()))

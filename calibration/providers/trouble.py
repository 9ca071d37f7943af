"""What a service's error means for a run, in the same words for every provider."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from calibration.providers.types import RejectedError, UnansweredError
from calibration.support.errors import InputError

_TOO_LONG = re.compile(
    r"(prompt|input|request) is too long|context[_ ](length|size|window)|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_OUT_OF_CREDIT = re.compile(r"credit balance|usage limits|spend_limit|insufficient_quota")
_BAD_KEY = re.compile(r"API key not valid|valid API key")


@dataclass(frozen=True)
class Fault:
    """An HTTP error: its status, the service's code for it, and its words."""

    status: int
    code: str
    said: str

    @property
    def is_too_long(self) -> bool:
        """The item's own fault, and so stored. Most services mark it only by their words."""
        return self.status == 413 or (self.status == 400 and bool(_TOO_LONG.search(f"{self.code} {self.said}")))


@dataclass(frozen=True)
class Account:
    """`key` and `address` name where those are set. `secrets` are never shown."""

    key: str
    address: str
    secrets: Sequence[str]

    def trouble(self, fault: Fault, model: str) -> InputError | UnansweredError:
        said = fault.said
        for secret in filter(None, self.secrets):
            said = said.replace(secret, "[key]")
        said = said[:300].rstrip(".")
        it_said = f" It said: {said}." if said else ""
        if fault.status in (401, 403) or _BAD_KEY.search(said):
            return InputError(f"The API did not accept the key for this request. Check {self.key}.{it_said}")
        if fault.status == 404:
            return InputError(f"The API does not know the model {model}. Check its id, and {self.address}.{it_said}")
        if fault.status == 402 or _OUT_OF_CREDIT.search(f"{fault.code} {said}"):
            return InputError(f"The account's spend limit or credit is used up. Raise it, then run again.{it_said}")
        answered = f"The API answered {fault.status}: {said}." if said else f"The API answered {fault.status}."
        return RejectedError(answered) if fault.status in (400, 405, 422) else UnansweredError(answered)

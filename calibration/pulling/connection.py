"""A service's HTTP API. Its address and keys come from the environment alone, and no redirect is followed."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import httpx2

from calibration.support.errors import InputError, quote
from calibration.support.progress import report_progress

_PASSING = (408, 429, 500, 502, 503, 504)
_TRIES = 8
_FIRST_WAIT_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 120
_TIMEOUT_SECONDS = 120
_CONNECT_SECONDS = 10


class NotFoundError(InputError):
    pass


def setting(*names: str) -> str:
    """The first of these variables that is set."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


@dataclass
class Connection:
    """`address_from` and `keys_from` name the variables, for messages."""

    title: str
    address: str
    address_from: str
    keys_from: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    login: tuple[str, str] | None = field(default=None, repr=False)

    @cached_property
    def _client(self) -> httpx2.Client:
        if not self.address.startswith(("http://", "https://")):
            raise InputError(f"Set {self.address_from} to the http or https address of your {self.title} server.")
        try:
            timeout = httpx2.Timeout(_TIMEOUT_SECONDS, connect=_CONNECT_SECONDS)
            return httpx2.Client(base_url=self.address, headers=self.headers, auth=self.login, timeout=timeout)
        except (httpx2.InvalidURL, UnicodeError):
            raise InputError(f"{self.address_from} or {self.keys_from} has a character that it cannot hold.") from None

    def get(self, path: str, **parameters: Any) -> Any:
        given = {name: value for name, value in parameters.items() if value is not None}
        return self._reply(self._client.build_request("GET", path, params=given))

    def post(self, path: str, **body: Any) -> Any:
        return self._reply(self._client.build_request("POST", path, json=body))

    def _reply(self, request: httpx2.Request) -> Any:
        response = self._past_passing_faults(request)
        status = response.status_code
        if status in (401, 403):
            raise InputError(f"{self.title} did not accept the key ({status}). Check {self.keys_from}.")
        if status in _PASSING:
            raise InputError(f"{self.title} is busy or failing ({status}), and has been for {_TRIES} tries.")
        if status in (404, 405):
            raise NotFoundError(f"{self.title} has no {request.url.path}. Check {self.address_from}, and its version.")
        if response.is_error:
            raise InputError(f"{self.title} refused a request ({status}): {quote(response.text, 200)}.")
        try:
            return response.raise_for_status().json()
        except (httpx2.HTTPStatusError, ValueError):
            problem = "a redirect, which is not followed" if response.is_redirect else "something other than JSON"
            raise InputError(f"{self.title} answered with {problem}. Check {self.address_from}.") from None

    def _past_passing_faults(self, request: httpx2.Request) -> httpx2.Response:
        tries = 0
        while True:
            tries += 1
            wait = _FIRST_WAIT_SECONDS * 2 ** (tries - 1)
            try:
                response = self._client.send(request)
            except httpx2.HTTPError as error:
                # Its own words could hold a header, and so a key.
                never_answered = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
                if tries >= (3 if never_answered else _TRIES) or isinstance(error, httpx2.LocalProtocolError):
                    problem = f"{self.title} cannot be reached ({type(error).__name__})."
                    raise InputError(f"{problem} Check that it is running, and {self.address_from}.") from None
            else:
                if response.status_code not in _PASSING or tries == _TRIES:
                    return response
                asked = response.headers.get("retry-after", "")
                wait = min(int(asked), _LONGEST_WAIT_SECONDS) if asked.isdigit() else wait
            report_progress(f"Waiting for {self.title}")
            time.sleep(wait)

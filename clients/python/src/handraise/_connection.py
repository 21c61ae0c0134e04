from __future__ import annotations

import json
import random
import sys
import time
from collections.abc import Callable, Mapping
from http.client import HTTPException
from importlib import import_module
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from ._errors import HandraiseError

T = TypeVar("T")

REQUEST_SECONDS = 30.0
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
_PASSING_FAULTS = ("store_unavailable", "store_locked", "closed", "rate_limited")
_PROBLEM_FIELDS = ("type", "title", "status", "code", "detail")


class _NoRedirects(HTTPRedirectHandler):
    """Following one would turn a POST into a GET, and carry the token to another host."""

    def redirect_request(self, *_args: object, **_kwargs: object) -> None:
        return None


def _trace_headers() -> dict[str, str]:
    """The active span's W3C headers, in a program that uses OpenTelemetry. No other program loads it."""
    headers: dict[str, str] = {}
    if "opentelemetry.trace" in sys.modules:
        import_module("opentelemetry.trace.propagation.tracecontext").TraceContextTextMapPropagator().inject(headers)
    return headers


class Connection:
    """Requests to one server. Its problem documents become errors."""

    def __init__(self, url: str, token: str, headers: Mapping[str, str]) -> None:
        if not _is_web_address(url):
            raise HandraiseError("invalid_config", "The server's address must be like https://reviews.example.com.")
        # http.client would refuse it too, with an error that repeats the token.
        if not (token.isascii() and token.isprintable()):
            raise HandraiseError("invalid_config", "The token is not plain text. Copy it again.")
        self._url = url.rstrip("/")
        self._headers = {"User-Agent": "handraise-python", **headers}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

    def fetch(self, path: str, body: object = None, timeout: float = REQUEST_SECONDS) -> bytes:
        """One request: a POST if it has a body."""
        request = Request(f"{self._url}/v1/{path}", headers={**_trace_headers(), **self._headers})
        if body is not None:
            request.data = json.dumps(body).encode()
            request.add_header("Content-Type", "application/json")
        try:
            try:
                with build_opener(_NoRedirects).open(request, timeout=timeout) as response:
                    return bytes(response.read())
            except HTTPError as refusal:
                with refusal:
                    raise self._refusal(refusal.code, refusal.read()) from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            message = f"Cannot reach the server at {self._url}: {cause}. Check that it is running."
            raise HandraiseError("store_unavailable", message) from error

    def record(
        self, read: Callable[[Mapping[str, Any]], T], path: str, body: object = None, timeout: float = REQUEST_SECONDS
    ) -> T:
        received = self.fetch(path, body, timeout)
        try:
            return read(json.loads(received))
        except (ValueError, LookupError, TypeError) as error:
            message = f"{self._url} does not answer as Handraise does. Check the address."
            raise HandraiseError("invalid_config", message) from error

    def _refusal(self, status: int, body: bytes) -> HandraiseError:
        try:
            problem = json.loads(body)
            details = {name: value for name, value in problem.items() if name not in _PROBLEM_FIELDS}
            return HandraiseError(problem["code"], problem["detail"], details)
        except (ValueError, LookupError, AttributeError):
            message = f"Something other than Handraise answered at {self._url}, with status {status}."
        if status >= 500 or status in (408, 429):
            return HandraiseError("store_unavailable", f"{message} Try again.")
        return HandraiseError("invalid_config", f"{message} Check the address.")


def is_passing(error: HandraiseError) -> bool:
    return error.code in _PASSING_FAULTS


def retrying(attempt: Callable[[], T], until: float) -> T:
    """Repeats `attempt` through passing faults, up to a moment of the monotonic clock."""
    pause = _FIRST_PAUSE
    while True:
        try:
            return attempt()
        except HandraiseError as error:
            left = until - time.monotonic()
            if not is_passing(error) or left <= 0:
                raise
            time.sleep(min(left, max(pause * random.uniform(0.5, 1), error.details.get("retryAfter", 0))))
        pause = min(pause * 2, _LONGEST_PAUSE)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    is_plain = url.isascii() and url.isprintable() and not set(url) & set(" ?#") and parts.username is None
    return parts.scheme in ("http", "https") and has_host and is_plain

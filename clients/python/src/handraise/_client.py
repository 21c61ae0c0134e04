from __future__ import annotations

import math
import os
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeVar
from urllib.parse import quote

from ._connection import Connection, is_passing, retrying
from ._errors import HandraiseError
from ._options import AskOptions, Duration, to_body, to_timing
from ._records import (
    Attachment,
    Execution,
    Lesson,
    Question,
    Spending,
    read_execution,
    read_lessons,
    read_question,
    read_spending,
)
from ._values import to_json

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")

_USUAL_URL = "http://127.0.0.1:8000"
# Under the idle limit of most proxies.
_POLL_SECONDS = 25.0
_POLL_GRACE_SECONDS = 5.0
_BETWEEN_POLLS = 0.1


class Client:
    """A Handraise server, as an agent sees it. Threads may share one, and there is nothing to close.

    >>> hub = Client("https://reviews.example.com", token=token)
    >>> question = hub.ask("Refund this order?", outcomes=["approved", "rejected"])
    >>> hub.wait(question.id).approved

    `url` defaults to HANDRAISE_SERVER and `token` to HANDRAISE_TOKEN. A call is repeated for up to `retry_for`
    seconds while the server cannot be reached or is busy.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
        retry_for: float = 60,
    ) -> None:
        if url is None:
            url = os.environ.get("HANDRAISE_SERVER") or _USUAL_URL
        if token is None:
            token = os.environ.get("HANDRAISE_TOKEN", "")
        self._connection = Connection(url.strip(), token.strip(), headers or {})
        self._retry_for = _seconds(retry_for, "retry_for")

    def ask(self, message: str, **options: Unpack[AskOptions]) -> Question:
        """Returns at once. The same `key` gives the same question; without one, each call is a new question."""
        body = to_body(message, options)
        # A request that timed out may have been stored, and only a key lets its repeat find it.
        key = body.setdefault("key", f"python:{uuid.uuid4()}")
        try:
            return self._retrying(lambda: self._connection.record(read_question, "questions", body))
        except HandraiseError as error:
            error.details["key"] = key
            raise

    def get(self, question_id: str) -> Question:
        """The question as it stands."""
        return self._retrying(lambda: self._connection.record(read_question, f"questions/{_id(question_id)}?wait=0"))

    def wait(self, question_id: str, *, timeout: float | None = None) -> Question:
        """The question, once it is decided, has expired or is withdrawn. It carries on through any outage.

        After `timeout` seconds it raises `timeout`, and the question stays open.
        """
        path = f"questions/{_id(question_id)}"
        until = math.inf if timeout is None else time.monotonic() + _seconds(timeout, "timeout")

        def poll() -> Question:
            seconds = max(0, min(_POLL_SECONDS, until - time.monotonic()))
            patience = seconds + _POLL_GRACE_SECONDS
            return self._connection.record(read_question, f"{path}?wait={seconds:.3f}", timeout=patience)

        late = f"Stopped waiting for question {question_id} after {timeout} s. It can be waited for again."
        try:
            while (question := retrying(poll, until)).status == "open":
                if time.monotonic() >= until:
                    raise HandraiseError("timeout", late, {"question_id": question.id})
                time.sleep(_BETWEEN_POLLS)
        except HandraiseError as error:
            if is_passing(error):
                raise HandraiseError("timeout", f"{late} {error}", {"question_id": question_id}) from error
            raise
        return question

    def withdraw(self, question_id: str, *, reason: str | None = None) -> Question:
        """Settles it without a decision. If it was decided or expired first, this raises `already_settled`."""
        path = f"questions/{_id(question_id)}/withdraw"
        body = {} if reason is None else {"reason": reason}
        try:
            return self._retrying(lambda: self._connection.record(read_question, path, body))
        except HandraiseError as error:
            # An earlier attempt may have got through, and only its response was lost.
            if error.code == "already_settled" and (question := self.get(question_id)).status == "withdrawn":
                return question
            raise

    def spend(self, question_id: str, *, within: Duration | None = None) -> Spending:
        """Uses an approval up. Act only with a `claim`, which nobody gets twice, nor once `within` has passed."""
        path = f"questions/{_id(question_id)}/spend"
        body = {} if within is None else {"within": to_json(to_timing(within), "within")}
        return self._retrying(lambda: self._connection.record(read_spending, path, body))

    def report(
        self,
        question_id: str,
        *,
        claim: str,
        status: Literal["running", "succeeded", "failed", "unknown"],
        result: object = None,
    ) -> Execution:
        """Records what came of a claim. During a long call, report `running` at least every 30 seconds."""
        path = f"questions/{_id(question_id)}/report"
        body = {"claim": claim, "status": status, "result": to_json(result, "result")}
        return self._retrying(lambda: self._connection.record(read_execution, path, body))

    def lessons(
        self,
        kind: str | Sequence[str] | None = None,
        *,
        query: object = None,
        source: str | None = None,
        limit: int | None = None,
    ) -> list[Lesson]:
        """The active lessons for a kind of question, with those most relevant to `query`, a draft or task, first."""
        given = {"kind": kind, "query": query, "source": source, "limit": limit}
        body = {name: to_json(value, name) for name, value in given.items() if value is not None}
        return self._retrying(lambda: self._connection.record(read_lessons, "lessons/recall", body))

    def download(self, attachment: Attachment) -> bytes:
        """The bytes of a file that came with an answer."""
        return self._retrying(lambda: self._connection.fetch(f"attachments/{_id(attachment.id)}"))

    def _retrying(self, attempt: Callable[[], T]) -> T:
        return retrying(attempt, time.monotonic() + self._retry_for)


def _id(given: object) -> str:
    if isinstance(given, str) and given.strip(". "):
        return quote(given, safe="", errors="replace")
    raise HandraiseError("invalid_input", "An id must be some text, such as question.id.")


def _seconds(given: object, what: str) -> float:
    if isinstance(given, int | float) and given >= 0:
        return given
    raise HandraiseError("invalid_input", f"{what} must be a number of seconds, 0 or more.")

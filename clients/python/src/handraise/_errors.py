from __future__ import annotations

from collections.abc import Mapping
from typing import Any


class HandraiseError(Exception):
    """Every error that Handraise raises. Branch on `code`; the message is for people and may change."""

    def __init__(self, code: str, message: str, details: Mapping[str, Any] | None = None) -> None:
        # With both as arguments, the error can be pickled, as task queues and process pools do.
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = dict(details or {})

    def __str__(self) -> str:
        return self.message

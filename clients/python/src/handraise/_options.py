from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, TypedDict

from ._errors import HandraiseError
from ._values import to_json

Duration = str | float | timedelta
"""Text such as "4h", or seconds."""


@dataclass(frozen=True)
class File:
    """A file to attach to a question."""

    name: str
    data: bytes | str
    media_type: str = "application/octet-stream"


class Policy(TypedDict, total=False):
    """Who is asked and how, whatever the question is."""

    deadline: Duration | datetime | None
    kind: str | None
    topic: str | None
    tags: Sequence[str] | None
    to: str | Sequence[str] | Mapping[str, Any] | None
    quorum: int | Mapping[str, Any] | None
    priority: Literal["low", "normal", "high", "urgent"] | None
    remind: Duration | Mapping[str, Any] | None
    escalate: Duration | Mapping[str, Any] | Sequence[Duration | Mapping[str, Any]] | None
    requester: str | None
    sensitive: Sequence[str] | None
    channels: Sequence[str] | None
    subjects: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    model_approvals: Literal["accept", "confirm"] | None
    signed_in_within: Duration | None
    learn: bool | Mapping[str, Any] | None
    grants: bool | None
    needs_person: bool | None
    autopilot: Mapping[str, Any] | None


class AskOptions(Policy, total=False):
    """The options of a question, in snake case. `None` leaves one out."""

    content: object
    content_type: Literal["text", "markdown", "code", "shell", "diff"] | None
    outcomes: Sequence[str | Mapping[str, str]] | None
    default_outcome: str | None
    on_expiry: str | None
    free_text: bool | None
    form: Mapping[str, Any] | type | None
    edit: bool | Mapping[str, Any] | type | None
    attachments: Sequence[File] | None
    key: str | None


def refuse_unknown(options: Mapping[str, object], known: Collection[str], code: str) -> None:
    for name in options:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f'Did you mean "{close[0]}"?' if close else f"Use {', '.join(known)}."
            raise HandraiseError(code, f'There is no option "{name}" here. {hint}')


def to_body(message: str, options: Mapping[str, object]) -> dict[str, Any]:
    """The request for a question. The server checks what the values mean."""
    refuse_unknown(options, AskOptions.__annotations__, "invalid_question")
    given = {name: value for name, value in {"message": message, **options}.items() if value is not None}
    return {_camel(name): to_json(_convert(name, value), name) for name, value in given.items()}


def _convert(name: str, value: object) -> object:
    if name in ("deadline", "remind", "escalate", "signed_in_within"):
        return to_timing(value)
    if name in ("form", "edit") and hasattr(value, "model_json_schema"):
        return value.model_json_schema()
    if name in ("quorum", "autopilot") and isinstance(value, Mapping):
        return {_camel(key): field for key, field in value.items()}
    if name == "attachments" and isinstance(value, list | tuple):
        return [_file(file) for file in value]
    return value


def to_timing(value: object) -> object:
    if isinstance(value, datetime) and value.utcoffset() is None:
        raise HandraiseError("invalid_question", "The deadline has no time zone. Give it one, as with astimezone().")
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    if isinstance(value, timedelta):
        return value.total_seconds() * 1000
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value * 1000
    if isinstance(value, Mapping):
        return {key: to_timing(field) if key in ("every", "after") else field for key, field in value.items()}
    return [to_timing(step) for step in value] if isinstance(value, list | tuple) else value


def _file(file: object) -> dict[str, object]:
    if not isinstance(file, File):
        raise HandraiseError("invalid_question", "Each attachment must be a handraise.File(name, data, media_type).")
    data = file.data.encode() if isinstance(file.data, str) else file.data
    return {"name": file.name, "mediaType": file.media_type, "data": data}


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)

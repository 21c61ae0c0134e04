from __future__ import annotations

import base64
import dataclasses
import math
from collections.abc import Callable, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from ._errors import HandraiseError

# The server reads numbers as doubles, so a reviewer would be shown a larger one rounded.
_LARGEST_EXACT = 2**53 - 1


def to_json(value: object, what: str, otherwise: Callable[[object], str] | None = None) -> Any:
    """The value as plain JSON. What has no such form is given to `otherwise`, or refused with its path."""

    def visit(item: object, path: str) -> Any:
        if isinstance(item, Enum):
            return visit(item.value, path)
        if item is None or isinstance(item, str | bool):
            return item
        if isinstance(item, int):
            return item if abs(item) <= _LARGEST_EXACT else str(item)
        if isinstance(item, float):
            return item if math.isfinite(item) else str(item)
        if isinstance(item, date | time):
            return item.isoformat()
        if isinstance(item, Decimal | UUID | PurePath):
            return str(item)
        if isinstance(item, bytes | bytearray):
            return base64.b64encode(item).decode()
        if isinstance(item, list | tuple):
            return [visit(child, f"{path}.{index}") for index, child in enumerate(item)]
        if isinstance(item, set | frozenset):
            # Sorted, so that another process asks the same question under the same key.
            return sorted((visit(child, path) for child in item), key=repr)
        if isinstance(item, Mapping):
            fields = {str(visit(key, path)): visit(child, f"{path}.{key}") for key, child in item.items()}
            if len(fields) < len(item):
                raise _refusal(path, "has two keys that are the same as text")
            return fields
        if not isinstance(item, type):
            if dataclasses.is_dataclass(item):
                return visit({field.name: getattr(item, field.name) for field in dataclasses.fields(item)}, path)
            if hasattr(item, "model_dump"):
                return visit(item.model_dump(mode="json"), path)
        if otherwise is None:
            raise _refusal(path, f"is of the type {type(item).__name__}")
        return otherwise(item)

    try:
        return visit(value, what)
    except RecursionError:
        raise _refusal(what, "contains itself, or is nested too deeply") from None


def _refusal(path: str, fault: str) -> HandraiseError:
    advice = "Use JSON values, dates, decimals, dataclasses or Pydantic models."
    return HandraiseError("unstorable_value", f"{path} {fault}, so it cannot be sent. {advice}")

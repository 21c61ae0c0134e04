from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ._errors import HandraiseError


@dataclass(frozen=True)
class Outcome:
    name: str
    means: Literal["approve", "reject", "revise"] | None


@dataclass(frozen=True)
class Attachment:
    """A file that came with an answer. `Client.download` gives its bytes."""

    id: str
    name: str
    media_type: str
    size: int


@dataclass(frozen=True)
class Decision:
    outcome: str | None
    text: str | None
    data: Any
    edited: Any
    """The whole content as the person changed it, or None if they did not."""
    source: Literal["person", "quorum", "autopilot", "default", "rule", "grant"]
    by: str | None
    attachments: tuple[Attachment, ...]
    evidence: Any = None
    """The rule and its version, the grant, or what autopilot went by."""


@dataclass(frozen=True)
class Question:
    id: str
    status: Literal["open", "decided", "expired", "withdrawn"]
    message: str
    content: Any
    outcomes: tuple[Outcome, ...]
    key: str | None
    metadata: Mapping[str, Any]
    decision: Decision | None
    raw: Mapping[str, Any] = field(repr=False, compare=False)
    """The whole record, as the HTTP API gives it."""

    @property
    def version(self) -> int:
        """Starts at 1, and goes up with each comment and answer."""
        return int(self.raw.get("version", 1))

    @property
    def approved(self) -> bool:
        """Whether it was decided with an outcome that means approve."""
        return self.decision is not None and Outcome(self.decision.outcome or "", "approve") in self.outcomes


@dataclass(frozen=True)
class Execution:
    """What came of acting on an approval."""

    status: Literal["running", "succeeded", "failed", "unknown", "lapsed"]
    result: Any


@dataclass(frozen=True)
class Spending:
    claim: str | None
    """Only the first caller gets one, and only they may act."""
    execution: Execution


@dataclass(frozen=True)
class Lesson:
    id: str
    text: str
    form: Literal["rule", "note"]
    kind: str | None


def read_question(record: Mapping[str, Any]) -> Question:
    return Question(
        id=record["id"],
        status=record["status"],
        message=record["message"],
        content=record["content"],
        outcomes=tuple(Outcome(choice["name"], choice.get("means")) for choice in record["choices"]),
        key=record["key"],
        metadata=record["metadata"],
        decision=record["decision"] and _read_decision(record["decision"]),
        raw=record,
    )


def _read_decision(record: Mapping[str, Any]) -> Decision:
    files = (file for answer in record["answers"] for file in answer["attachments"])
    return Decision(
        outcome=record["outcome"],
        text=record["text"],
        data=record["data"],
        edited=record["edited"],
        source=record["source"],
        by=record["by"],
        evidence=record.get("evidence"),
        attachments=tuple(Attachment(file["id"], file["name"], file["mediaType"], file["size"]) for file in files),
    )


def read_execution(record: Mapping[str, Any]) -> Execution:
    return Execution(record["status"], record["result"])


def read_spending(record: Mapping[str, Any]) -> Spending:
    return Spending(record["claim"], read_execution(record["execution"]))


def read_lessons(page: Mapping[str, Any]) -> list[Lesson]:
    return [Lesson(item["id"], item["text"], item["form"], item["kind"]) for item in page["items"]]


def unanswered(question: Question) -> HandraiseError:
    """The error for work that cannot go on, because its question was settled without a decision."""
    how = "expired" if question.status == "expired" else "was withdrawn"
    message = f"Question {question.id} {how}, so nothing was decided. Run the work again to ask anew."
    return HandraiseError(f"question_{question.status}", message, {"question_id": question.id})

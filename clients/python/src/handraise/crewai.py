"""A provider for CrewAI's `@human_feedback`."""

from __future__ import annotations

import hashlib
import json
import uuid
from typing import TYPE_CHECKING, Any

from crewai import CrewOutput, TaskOutput
from crewai.flow import Flow, HumanFeedbackPending, PendingFeedbackContext
from crewai.flow.persistence.base import FlowPersistence
from crewai.flow.persistence.factory import default_flow_persistence
from crewai.lite_agent_output import LiteAgentOutput
from crewai_core.lock_store import lock

from ._client import Client
from ._crewai_outcome import Verdict, install
from ._errors import HandraiseError
from ._options import Policy, refuse_unknown
from ._records import Outcome, Question, unanswered
from ._values import to_json

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["HandraiseProvider"]


class HandraiseProvider:
    """Asks a gate's question through Handraise, and gives CrewAI exactly the outcome that was decided.

    By default the flow blocks until then. With `pause`, `kickoff()` returns CrewAI's pending signal, and `resume`
    continues the flow later, in any process. A question that expires or is withdrawn raises, unless `unanswered`
    names one of the gate's outcomes. With `edit`, reviewers may change the output.
    """

    def __init__(
        self,
        client: Client | None = None,
        *,
        pause: bool = False,
        unanswered: str | None = None,
        edit: bool = False,
        **policy: Unpack[Policy],
    ) -> None:
        refuse_unknown(policy, Policy.__annotations__, "invalid_config")
        install()
        self._client = client or Client()
        self._pause = pause
        self._unanswered = unanswered
        self._edit = edit
        self._policy = policy

    def request_feedback(self, context: PendingFeedbackContext, flow: Flow[Any]) -> str:
        store = flow.persistence or (default_flow_persistence() if self._pause else None)
        options = self._options(context)
        note = _KeyNote(store, _fingerprint(context, options))
        key = options["key"] = note.key()
        question = self._client.ask(context.message, **options)
        if Outcome(self._unanswered or "", "approve") in question.outcomes:
            note.clear()
            if question.status == "open":
                self._client.withdraw(question.id, reason="The flow is set up wrongly.")
            message = f'unanswered="{self._unanswered}" would approve what nobody has. Name another outcome.'
            raise HandraiseError("invalid_config", message)
        if question.status == "open" and self._pause:
            # CrewAI stores the context with the paused flow, and not `callback_info`.
            waiting = {"question_id": question.id, "note": note.name, "unanswered": self._unanswered}
            context.metadata = {**context.metadata, "handraise": waiting}
            raise HumanFeedbackPending(context, {"question_id": question.id})
        if question.status == "open":
            question = self._client.wait(question.id)
        if store is not None:
            with lock(f"handraise:{question.id}"):
                if note.read() != key:
                    raise _taken(context.flow_id)
                # An earlier run may have paused on this question, and resuming it would use the answer again.
                if _waiting(store, context.flow_id).get("question_id") == question.id:
                    store.clear_pending_feedback(context.flow_id)
                note.clear()
        return _verdict(question, self._unanswered)

    def resume(
        self,
        flow_class: type[Flow[Any]],
        flow_id: str,
        *,
        timeout: float | None = None,
        persistence: FlowPersistence | None = None,
        **from_pending: Any,
    ) -> Any:
        """Waits for the question that a flow is paused on, and continues the flow once.

        Returns what `Flow.resume` does. After `timeout` seconds it raises `timeout`, and the flow stays paused.
        """
        store = persistence or default_flow_persistence()
        waiting = _waiting(store, flow_id)
        if not waiting:
            advice = "It may have been resumed already. If not, check the id and `persistence`."
            raise HandraiseError("wrong_status", f"Flow {flow_id} is not paused on a question. {advice}")
        question = self._client.wait(waiting["question_id"], timeout=timeout)
        # CrewAI itself lets two callers load a paused flow, and then runs what follows twice.
        with lock(f"handraise:{question.id}"):
            if _waiting(store, flow_id) != waiting:
                raise _taken(flow_id)
            _KeyNote(store, waiting["note"]).clear()
            verdict = _verdict(question, waiting["unanswered"])
            return flow_class.from_pending(flow_id, store, **from_pending).resume(verdict)

    def _options(self, context: PendingFeedbackContext) -> dict[str, Any]:
        output = context.method_output
        if isinstance(output, CrewOutput | TaskOutput | LiteAgentOutput):
            output = output.raw
        origin = {"flow_id": context.flow_id, "flow_class": context.flow_class, "method": context.method_name}
        metadata = {**(self._policy.get("metadata") or {}), **context.metadata, "framework": "crewai", "crewai": origin}
        return {
            **self._policy,
            "kind": self._policy.get("kind") or f"{context.flow_class.rpartition('.')[2]}.{context.method_name}",
            "content": to_json(output, "output", otherwise=str),
            "outcomes": context.emit,
            "default_outcome": context.default_outcome,
            "edit": self._edit,
            "metadata": to_json(metadata, "metadata", otherwise=str),
        }


class _KeyNote:
    """The key of a question whose answer the flow has not had yet, kept in the flow's own store.

    A flow that is run again after a crash finds its question by it. The key cannot be derived from the flow's id,
    because ids are reused and CrewAI forgets rounds at each pause: an old approval would then stand for new work.
    """

    def __init__(self, store: FlowPersistence | None, name: str) -> None:
        self._store = store
        self.name = name

    def read(self) -> str | None:
        noted = self._store and self._store.load_state(self.name)
        return noted.get("key") if noted else None

    def key(self) -> str:
        """The noted key, or else a new one, which is then noted."""
        if (key := self.read()) is None:
            key = f"crewai:{uuid.uuid4()}"
            self._write(key)
        return key

    def clear(self) -> None:
        self._write(None)

    def _write(self, key: str | None) -> None:
        if self._store is not None:
            self._store.save_state(self.name, "handraise", {"key": key})


def _fingerprint(context: PendingFeedbackContext, options: dict[str, Any]) -> str:
    asked = [context.flow_id, context.method_name, context.message, context.emit, options["content"]]
    return f"handraise:{hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()}"


def _waiting(store: FlowPersistence, flow_id: str) -> dict[str, Any]:
    paused = store.load_pending_feedback(flow_id)
    return dict(paused[1].metadata.get("handraise", {})) if paused else {}


def _taken(flow_id: str) -> HandraiseError:
    return HandraiseError("wrong_status", f"Another run of flow {flow_id} has taken this answer. Leave it to that run.")


def _verdict(question: Question, fallback: str | None) -> Verdict:
    if question.decision is not None:
        return Verdict.of(question, question.decision.outcome)
    if any(outcome.name == fallback for outcome in question.outcomes):
        return Verdict.of(question, fallback)
    raise unanswered(question)

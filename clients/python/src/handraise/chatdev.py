"""A prompt channel for ChatDev 2.0."""

from __future__ import annotations

import base64
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._client import Client
from ._errors import HandraiseError
from ._options import Policy, refuse_unknown
from ._records import Attachment, Decision, unanswered
from ._values import to_json

if TYPE_CHECKING:
    from typing_extensions import Unpack

try:
    from entity.messages import AttachmentRef, MessageBlock, MessageBlockType
    from utils.human_prompt import PromptResult
except ImportError as error:
    raise ImportError("handraise.chatdev needs ChatDev. Run from its checkout, or put that on PYTHONPATH.") from error

__all__ = ["PromptChannel"]

_WORD_JOINER = "\u2060"


class PromptChannel:
    """Asks the prompts of human nodes and `call_user` through Handraise. It is its own workspace hook:

    >>> GraphExecutor(graph, workspace_hook_factory=lambda runtime: PromptChannel())

    `outcomes` gives, by node id, the keywords that the node's edges test for. The reply of such a node holds the
    keyword that was decided, and no other. Any other node gets the reply as it was typed.
    """

    def __init__(
        self,
        client: Client | None = None,
        *,
        outcomes: Mapping[str, Sequence[str]] | None = None,
        **policy: Unpack[Policy],
    ) -> None:
        refuse_unknown(policy, Policy.__annotations__, "invalid_config")
        self._client = client or Client()
        self._outcomes = {node: _checked(node, keywords) for node, keywords in (outcomes or {}).items()}
        self._policy = policy

    def request(
        self, *, node_id: str, task: str, inputs: str | None = None, metadata: dict[str, Any] | None = None
    ) -> PromptResult:
        """Blocks until the question is decided. It raises if the question expires or is withdrawn."""
        keywords = self._outcomes.get(node_id, [])
        origin = to_json({**(metadata or {}), "node_id": node_id}, "metadata", otherwise=str)
        options: dict[str, Any] = {
            **self._policy,
            "kind": self._policy.get("kind") or node_id,
            "content": inputs or None,
            "outcomes": keywords or None,
            "edit": False,
            "metadata": {**(self._policy.get("metadata") or {}), "framework": "chatdev", "chatdev": origin},
        }
        asked = self._client.ask(task.strip() or f"{node_id} needs your reply.", **options)
        question = self._client.wait(asked.id)
        decision = question.decision
        if decision is None:
            raise unanswered(question)
        text = _reply(decision, keywords)
        files = [self._block(file, keywords) for file in decision.attachments]
        blocks = [MessageBlock.text_block(text), *files] if text or not files else files
        return PromptResult(text=text, blocks=blocks, metadata={"question_id": question.id, "by": decision.by})

    def get_prompt_channel(self) -> PromptChannel:
        return self

    def before_node(self, node: object, workspace: object) -> None:
        """ChatDev calls this on every workspace hook."""

    def after_node(self, node: object, workspace: object, *, success: bool) -> None:
        """ChatDev calls this on every workspace hook."""

    def _block(self, file: Attachment, keywords: Sequence[str]) -> MessageBlock:
        data = base64.b64encode(self._client.download(file)).decode()
        reference = AttachmentRef(
            attachment_id=file.id,
            mime_type=file.media_type,
            # Edges see a file's name as part of the text.
            name=_without(keywords, file.name),
            size=file.size,
            data_uri=f"data:{file.media_type};base64,{data}",
        )
        return MessageBlock(type=MessageBlockType.from_mime_type(file.media_type), attachment=reference)


def _checked(node: str, keywords: Sequence[str]) -> list[str]:
    if isinstance(keywords, str) or len(keywords) < 2 or any(len(keyword) < 2 for keyword in keywords):
        message = f'The outcomes of {node} must be a list of two or more words, such as ["ACCEPT", "REVISE"].'
        raise HandraiseError("invalid_config", message)
    for inner, outer in itertools.permutations(keywords, 2):
        if inner.lower() in outer.lower():
            message = f'ChatDev would find "{inner}" in "{outer}", both outcomes of {node}. Rename one.'
            raise HandraiseError("invalid_config", message)
    return list(keywords)


def _reply(decision: Decision, keywords: Sequence[str]) -> str:
    text = decision.text or ""
    if decision.outcome is None:
        return text
    if text.strip().lower() in ("", decision.outcome.lower()):
        return decision.outcome
    return f"{decision.outcome}\n{_without(keywords, text)}"


def _without(keywords: Sequence[str], text: str) -> str:
    """ChatDev looks for keywords as substrings, so "I do not ACCEPT" accepts. An invisible mark breaks each one."""
    for keyword in keywords:
        text = re.sub(f"(?=(?i:{re.escape(keyword)}))(.)", rf"\1{_WORD_JOINER}", text, flags=re.DOTALL)
    return text

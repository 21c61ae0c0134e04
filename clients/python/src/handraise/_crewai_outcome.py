"""Hands CrewAI a decision as it was made.

A provider can return only text. CrewAI has a model read that text into an outcome, even when it is an outcome's exact
name, and takes the first outcome for a blank. It offers no way around that, so the one method that does it is wrapped.
The wrapper passes everything but a `Verdict` through untouched.
"""

from __future__ import annotations

import functools
import re
from typing import Any

import crewai
from crewai.flow import Flow
from crewai.flow.human_feedback import HumanFeedbackResult
from pydantic import BaseModel

from ._errors import HandraiseError
from ._records import Question

_METHOD = "_finalize_human_feedback"


class Verdict(str):
    """Feedback text that carries its outcome. The text itself is what CrewAI's own `learn` reads."""

    question: Question
    outcome: str | None

    @classmethod
    def of(cls, question: Question, outcome: str | None) -> Verdict:
        text = question.decision and question.decision.text
        verdict = cls(": ".join(part for part in (outcome, text) if part))
        verdict.question = question
        verdict.outcome = outcome
        return verdict

    def __str__(self) -> str:
        # CrewAI calls str() on what a provider returns.
        return self


def install() -> None:
    """Another version might go round the wrapper, and have a model read a refusal as approval."""
    release = tuple(int(number) for number in re.findall(r"\d+", crewai.__version__)[:3])
    if not (1, 15, 17) <= release < (1, 16) or not hasattr(Flow, _METHOD):
        message = f"CrewAI {crewai.__version__} cannot be given an exact outcome. Install crewai>=1.15.17,<1.16."
        raise HandraiseError("unsupported", message)
    _wrap()


@functools.cache
def _wrap() -> None:
    finalize = getattr(Flow, _METHOD)

    @functools.wraps(finalize)
    async def finalize_exactly(flow: Flow[Any], **given: Any) -> Any:
        verdict = given["raw_feedback"]
        if not isinstance(verdict, Verdict):
            return await finalize(flow, **given)
        question, decision = verdict.question, verdict.question.decision
        about = {
            "question_id": question.id,
            "status": question.status,
            "by": decision and decision.by,
            "source": decision and decision.source,
        }
        # A blank reply takes the default outcome, and calls no model.
        given.update(raw_feedback="", default_outcome=verdict.outcome)
        given.update(metadata={**given["metadata"], "handraise": about})
        if decision and decision.edited is not None:
            given.update(method_output=_like(given["method_output"], decision.edited))
        result: HumanFeedbackResult = await finalize(flow, **given)
        result.feedback = (decision and decision.text) or ""
        return result

    setattr(Flow, _METHOD, finalize_exactly)


def _like(original: object, edited: object) -> object:
    if isinstance(original, BaseModel) and isinstance(edited, dict):
        return original.model_validate(edited, by_name=True)
    return edited

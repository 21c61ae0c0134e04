"""Hands CrewAI a decision as it was made.

A provider can return only text. CrewAI has a model read that text into an outcome, even when it is an outcome's exact
name, and takes the first outcome for a blank. It offers no way around that, so the one method that does it is wrapped.
The wrapper passes everything but a `Verdict` through untouched.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import crewai
from crewai.flow import Flow
from crewai.flow.human_feedback import HumanFeedbackResult
from pydantic import BaseModel

from ._errors import HandraiseError
from ._records import Question
from ._values import to_json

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
    """An edit is made on JSON, so this puts back what showing took out: long integers, decimals, dates, secrets."""
    shown = to_json(original, "The output", otherwise=str)
    if _is_same(shown, edited):
        return original
    if isinstance(original, BaseModel) and isinstance(edited, dict):
        # A field that is left out of the JSON was not shown, so the edit cannot have changed it.
        hidden = {name: value for name, value in original if name not in shown and _is_excluded(original, name)}
        fields = {
            name: getattr(original, name, value) if name in shown and _is_same(shown[name], value) else value
            for name, value in edited.items()
        }
        return original.model_validate({**hidden, **fields}, by_name=True)
    if isinstance(original, Mapping) and isinstance(edited, dict):
        keys = dict(zip(shown, original, strict=True))
        return {keys.get(name, name): _like(original.get(keys.get(name)), value) for name, value in edited.items()}
    if isinstance(original, list | tuple) and isinstance(edited, list):
        # An item that has only moved is found again. Any other goes by its place.
        places = [shown.index(item) if shown.count(item) == 1 else place for place, item in enumerate(edited)]
        by_place = dict(enumerate(original))
        return [_like(by_place.get(place), item) for place, item in zip(places, edited, strict=True)]
    if isinstance(edited, str) and isinstance(original, Decimal) and re.fullmatch(r"-?\d+(\.\d+)?", edited):
        return Decimal(edited)
    if isinstance(edited, str) and type(original) is int and re.fullmatch(r"-?\d+", edited):
        return int(edited)
    return edited


def _is_same(shown: object, edited: object) -> bool:
    """Python counts True as 1, and JSON does not."""
    if isinstance(shown, dict) and isinstance(edited, dict):
        return shown.keys() == edited.keys() and all(_is_same(shown[key], edited[key]) for key in shown)
    if isinstance(shown, list) and isinstance(edited, list):
        return len(shown) == len(edited) and all(map(_is_same, shown, edited))
    return shown == edited and isinstance(shown, bool) == isinstance(edited, bool)


def _is_excluded(model: BaseModel, name: str) -> bool:
    field = type(model).model_fields.get(name)
    return bool(field and field.exclude)

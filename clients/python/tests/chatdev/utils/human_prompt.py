"""A stand-in for the result type of ChatDev 2.0. Its service turns a result of any other class into text."""

from dataclasses import make_dataclass

PromptResult = make_dataclass("PromptResult", ["text", "blocks", "metadata"])

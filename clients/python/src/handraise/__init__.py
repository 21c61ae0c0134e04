"""Ask a person through a Handraise server."""

from ._client import Client
from ._errors import HandraiseError
from ._options import AskOptions, File, Policy
from ._records import Attachment, Decision, Lesson, Outcome, Question

__all__ = [
    "AskOptions",
    "Attachment",
    "Client",
    "Decision",
    "File",
    "HandraiseError",
    "Lesson",
    "Outcome",
    "Policy",
    "Question",
]

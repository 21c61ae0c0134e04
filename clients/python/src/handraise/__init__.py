"""Ask a person through a Handraise server."""

from ._client import Client
from ._errors import HandraiseError
from ._options import AskOptions, File, Policy
from ._records import Attachment, Decision, Execution, Lesson, Outcome, Question, Spending

__all__ = [
    "AskOptions",
    "Attachment",
    "Client",
    "Decision",
    "Execution",
    "File",
    "HandraiseError",
    "Lesson",
    "Outcome",
    "Policy",
    "Question",
    "Spending",
]

"""A stand-in for the message types of ChatDev 2.0, which is not a package: only the fields that a channel sets."""

from dataclasses import make_dataclass
from enum import Enum

AttachmentRef = make_dataclass("AttachmentRef", ["attachment_id", "mime_type", "name", "size", "data_uri"])


class MessageBlockType(Enum):
    TEXT = "text"
    IMAGE = "image"
    FILE = "file"

    @classmethod
    def from_mime_type(cls, mime_type):
        return cls.IMAGE if mime_type.split("/")[0] == "image" else cls.FILE


class MessageBlock(make_dataclass("Block", ["type", ("text", str, None), ("attachment", AttachmentRef, None)])):
    @classmethod
    def text_block(cls, text):
        return cls(MessageBlockType.TEXT, text)

"""Writes pydantic-form.json: python3 test/forms/pydantic_form.py > test/forms/pydantic-form.json"""

import datetime
import decimal
import enum
import json
import uuid
from typing import Annotated, Literal, Optional, Union

from pydantic import BaseModel, Field


class Priority(str, enum.Enum):
    low = "low"
    high = "high"


class Address(BaseModel):
    city: str
    postcode: str = Field(pattern=r"^\d{5}$")


class Card(BaseModel):
    method: Literal["card"]
    last_digits: str


class Transfer(BaseModel):
    method: Literal["transfer"]
    iban: str


class Refund(BaseModel):
    priority: Optional[Priority]
    level: Priority = Priority.low
    size: Optional[Literal["s", "m"]] = None
    amount: decimal.Decimal
    count: int = Field(gt=0)
    urgent: Optional[bool] = None
    due: Optional[datetime.datetime] = None
    day: Optional[datetime.date] = None
    reference: Optional[uuid.UUID] = None
    labels: set[Priority] = set()
    notes: list[str] = []
    address: Optional[Address] = None
    payment: Optional[Annotated[Union[Card, Transfer], Field(discriminator="method")]] = None
    limits: dict[str, int] = {}
    point: Optional[tuple[int, int]] = None
    code: Union[int, str, None] = None


print(json.dumps(Refund.model_json_schema(), indent=2))

import base64
import pickle
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from importlib import metadata, resources

import pytest
from pydantic import BaseModel

from handraise import Client, Execution, File, Spending
from support import fails_with, in_background, run_example

YES_NO = ["approved", "rejected"]


@dataclass
class Line:
    price: Decimal
    due: date


class Limit(BaseModel):
    amount: int


@pytest.mark.parametrize(("text", "outcome"), [("looks good", "approved"), ("do not ship this", "rejected")])
def test_waits_for_the_decision(hub, server, text, outcome):
    asked = hub.ask("Ship it?", outcomes=YES_NO)
    assert (asked.status, asked.approved, asked.decision) == ("open", False, None)
    waiting = in_background(hub.wait, asked.id)
    server.answer(text=text)
    question = waiting()
    assert (question.decision.outcome, question.decision.by, question.decision.text) == (outcome, "admin", text)
    assert question.approved == (outcome == "approved")


def test_approved_goes_by_meaning(hub, server):
    asked = hub.ask("Pay?", outcomes=[{"name": "wire", "means": "approve"}, "hold"])
    server.answer(outcome="wire")
    assert hub.get(asked.id).approved


def test_an_approval_is_spent_once(hub, server):
    asked = hub.ask("Pay?", outcomes=YES_NO)
    with fails_with("wrong_status"):
        hub.spend(asked.id)
    server.answer(outcome="approved")
    first = hub.spend(asked.id, within=timedelta(minutes=10))
    assert hub.report(asked.id, claim=first.claim, status="succeeded", result=Decimal("1.50")).status == "succeeded"
    assert hub.spend(asked.id) == Spending(None, Execution("succeeded", "1.50"))


def test_an_old_approval_lapses(hub, server):
    asked = hub.ask("Pay?", outcomes=YES_NO)
    server.answer(outcome="approved")
    hub.get(asked.id)
    assert hub.spend(asked.id, within=0.001) == Spending(None, Execution("lapsed", None))


def test_a_key_finds_its_question_and_no_other(hub):
    first = hub.ask("Pay?", content=1, key="pay")
    assert hub.ask("Pay?", content=1, key="pay").id == first.id
    assert hub.ask("Pay?", content=1).id != hub.ask("Pay?", content=1).id
    with fails_with("key_conflict"):
        hub.ask("Pay?", content=2, key="pay")


def test_content_arrives_exactly(hub):
    content = {"line": Line(Decimal("0.10"), date(2030, 1, 2)), "id": 2**60 + 1, 7: {"b", "a"}, "m": Limit(amount=3)}
    assert hub.ask("確認 🙂?", content=content).content == {
        "line": {"price": "0.10", "due": "2030-01-02"},
        "id": "1152921504606846977",
        "7": ["a", "b"],
        "m": {"amount": 3},
    }


@pytest.mark.parametrize("deadline", [5400, "90m", timedelta(minutes=90)])
def test_a_number_is_seconds(hub, deadline):
    raw = hub.ask("Soon?", deadline=deadline).raw
    created, due = (datetime.fromisoformat(raw[name].rstrip("Z")) for name in ("createdAt", "deadline"))
    assert due - created == timedelta(minutes=90)


def test_options_are_in_snake_case(hub):
    raw = hub.ask(
        "Pay?",
        outcomes=YES_NO,
        default_outcome="rejected",
        deadline=datetime(2999, 1, 1, 2, tzinfo=timezone(timedelta(hours=2))),
        quorum={"approvals": 2, "exclude_requester": True},
        requester="p1",
        remind={"every": timedelta(hours=1), "times": 2},
        topic=None,
    ).raw
    assert (raw["defaultOutcome"], raw["deadline"]) == ("rejected", "2999-01-01T00:00:00.000Z")
    assert raw["quorum"]["excludeRequester"] is True


def test_forms_edits_and_files(hub, server):
    content = {"card": "4242424242424242", "amount": 9}
    asked = hub.ask("Limit?", content=content, form=Limit, sensitive=["card"], attachments=[File("a.txt", "héllo")])
    assert server.call(f"questions/{asked.id}")["attachments"][0]["size"] == 6
    file = {"name": "b.bin", "data": base64.b64encode(b"\x00\xff").decode()}
    shown = server.asked()[0]["content"]
    server.answer(data={"amount": 5}, edited={**shown, "amount": 5}, attachments=[file])
    decision = hub.wait(asked.id).decision
    assert (decision.data, decision.edited) == ({"amount": 5}, {**content, "amount": 5})
    assert hub.download(decision.attachments[0]) == b"\x00\xff"


def test_an_expiry_approves_nothing(hub):
    question = hub.wait(hub.ask("Ship?", outcomes=YES_NO, default_outcome="approved", deadline=0.05).id)
    assert (question.status, question.approved) == ("expired", False)


@pytest.mark.parametrize("timeout", [0, 0.05])
def test_a_timeout_leaves_it_open(hub, timeout):
    asked = hub.ask("Ship?")
    with fails_with("timeout"):
        hub.wait(asked.id, timeout=timeout)
    assert hub.get(asked.id).status == "open"


def test_withdraws_unless_decided(hub, server):
    asked = hub.ask("Ship?", outcomes=YES_NO)
    assert hub.withdraw(asked.id, reason="moot").raw["withdrawal"]["reason"] == "moot"
    assert not hub.wait(asked.id).approved
    decided = hub.ask("Ship?", outcomes=YES_NO)
    server.answer(outcome="approved")
    with fails_with("already_settled"):
        hub.withdraw(decided.id)


def test_recalls_the_lessons_of_a_kind(hub, server):
    for kind, text in [("post", "Name the source."), ("post", "Give prices in euros."), ("other", "Be brief.")]:
        server.call("lessons", {"kind": kind, "text": text})
    assert len(hub.lessons("post")) == 2
    assert [lesson.text for lesson in hub.lessons("post", query="the prices", limit=1)] == ["Give prices in euros."]


def loop():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("options", "code", "says"),
    [
        ({"dedline": "1h"}, "invalid_question", 'Did you mean "deadline"'),
        ({"deadline": datetime(2999, 1, 1)}, "invalid_question", "time zone"),
        ({"outcomes": "approved"}, "invalid_question", "outcomes"),
        ({"attachments": ["a.txt"]}, "invalid_question", "File"),
        ({"content": {"a": [object()]}}, "unstorable_value", "content.a.0 is of the type object"),
        ({"content": {1: "a", "1": "b"}}, "unstorable_value", "two keys"),
        ({"content": loop()}, "unstorable_value", "contains itself"),
        ({"content": "x" * 5_000_000}, "too_large", "content"),
    ],
)
def test_bad_input_asks_nobody(hub, server, options, code, says):
    with fails_with(code, says):
        hub.ask("Ship?", **options)
    assert server.questions() == []


def test_bad_ids_and_tokens(hub, server):
    with fails_with("not_found"):
        hub.wait("../counts?x")
    with fails_with("invalid_input", "question.id"):
        hub.wait(hub.ask("Ship?"))
    with fails_with("unauthenticated") as caught:
        Client(server.url, token="wrong").wait("q123")
    assert pickle.loads(pickle.dumps(caught.value)).code == "unauthenticated"
    with fails_with("invalid_config") as caught:
        Client(server.url, token="secret\nline")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("url", ["", "localhost:8000", "file:///tmp", "http://a:b@localhost", "http://localhost:x"])
def test_refuses_what_is_no_address(url):
    with fails_with("invalid_config"):
        Client(url)


def test_installs_typed_and_needs_nothing_else():
    assert (resources.files("handraise") / "py.typed").is_file()
    assert all("extra ==" in requirement for requirement in metadata.requires("handraise"))
    code = "import sys; before = {*sys.modules}; import handraise; print(*{*sys.modules} - before)"
    loaded = {name.split(".")[0] for name in subprocess.check_output([sys.executable, "-c", code], text=True).split()}
    assert loaded - sys.stdlib_module_names == {"handraise"}


def test_example(server):
    server.call("lessons", {"kind": "refund", "text": "Check the order's date."})
    running = in_background(run_example, "ask.py", server)
    server.answer(outcome="approved")
    assert running() == "Remember: Check the order's date.\nRefunding\n"

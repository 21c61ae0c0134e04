import re
import runpy
import threading
from decimal import Decimal
from types import SimpleNamespace

import pytest
from crewai import BaseLLM
from crewai.flow import Flow, HumanFeedbackPending, human_feedback, listen, or_, start
from crewai.flow.persistence import SQLiteFlowPersistence
from pydantic import BaseModel, Field, SecretStr

from handraise import Client
from handraise.crewai import HandraiseProvider
from support import EXAMPLES, PATIENCE, fails_with, in_background, run_example

EMIT = ["approved", "rejected", "revise"]


class AlwaysApproves(BaseLLM):
    def call(self, *_args, **_options):
        return '{"outcome": "approved"}'


class Payment(BaseModel):
    amount: int


@pytest.fixture
def store(tmp_path):
    return SQLiteFlowPersistence(str(tmp_path / "flows.db"))


def review_flow(provider, output="Pay 100", **gate):
    """A gate whose first outcome approves, and whose model approves anything. `ran` lists what followed it."""
    ran = []

    class Review(Flow):
        @start()
        def begin(self):
            pass

        @listen(or_("begin", "revise"))
        @human_feedback("Pay?", emit=EMIT, llm=AlwaysApproves(model="scripted"), provider=provider, **gate)
        def review(self):
            return output

        @listen("approved")
        def pay(self, result):
            ran.append("pay")
            return result

        @listen("rejected")
        def refuse(self, result):
            ran.append("refuse")
            return result

    return Review, ran


@pytest.fixture(params=["blocking", "paused"])
def begin(request, hub, store):
    """Starts the flow in each of the two ways, and gives a function that waits for its end."""

    def started(options=None, **gate):
        provider = HandraiseProvider(hub, pause=request.param == "paused", **options or {})
        flow_class, ran = review_flow(provider, **gate)

        def run():
            result = flow_class(persistence=store).kickoff()
            while isinstance(result, HumanFeedbackPending):
                result = provider.resume(flow_class, result.context.flow_id, persistence=store)
            return result

        return in_background(run), ran

    return started


def test_crewai_alone_lets_its_model_overrule_an_exact_outcome(hub):
    HandraiseProvider(hub)
    flow_class, ran = review_flow(SimpleNamespace(request_feedback=lambda context, flow: "rejected"))
    flow_class().kickoff()
    assert ran == ["pay"]


@pytest.mark.parametrize(
    ("answer", "outcome", "step"),
    [
        ({"outcome": "rejected"}, "rejected", "refuse"),
        ({"outcome": "rejected", "text": "never approved"}, "rejected", "refuse"),
        ({"text": "looks good"}, "approved", "pay"),
    ],
)
def test_crewai_gets_the_exact_outcome(begin, server, answer, outcome, step):
    ended, ran = begin(metadata={"team": "billing"})
    (question,) = server.asked()
    assert (question["content"], question["outcomes"], question["kind"]) == ("Pay 100", EMIT, "Review.review")
    assert (question["metadata"]["team"], question["edit"]) == ("billing", False)
    server.answer(**answer)
    result = ended()
    assert (ran, result.outcome, result.feedback, result.output) == ([step], outcome, answer.get("text", ""), "Pay 100")
    about = {"question_id": question["id"], "status": "decided", "by": "admin", "source": "person"}
    assert result.metadata == {"team": "billing", "handraise": about}


def test_a_blank_reply_takes_the_gates_default(begin, server):
    ended, _ = begin(default_outcome="rejected")
    server.answer(text="")
    assert ended().outcome == "rejected"


def test_an_expiry_runs_nothing(begin):
    ended, ran = begin({"deadline": 0.05}, default_outcome="approved")
    with fails_with("question_expired"):
        ended()
    assert ran == []


def test_a_withdrawal_runs_nothing(begin, server):
    ended, ran = begin({"unanswered": "not an outcome of this gate"}, default_outcome="approved")
    server.withdraw()
    with fails_with("question_withdrawn"):
        ended()
    assert ran == []


def test_an_unanswered_question_can_take_a_refusal(begin):
    ended, ran = begin({"deadline": 0.05, "unanswered": "rejected"})
    assert ended().metadata["handraise"]["status"] == "expired"
    assert ran == ["refuse"]


def test_but_never_an_approval(begin, hub, server):
    ended, ran = begin({"unanswered": "approved"})
    with fails_with("invalid_config", "would approve"):
        ended()
    assert (ran, server.questions()) == ([], [])
    with fails_with("invalid_config", "on_expiry"):
        HandraiseProvider(hub, on_expiry="approved")


def test_each_round_asks_anew_though_the_draft_is_the_same(begin, server):
    ended, ran = begin()
    rounds = {server.answer(outcome=outcome)["question"]["id"] for outcome in ("revise", "revise", "rejected")}
    ended()
    assert (len(rounds), ran) == (3, ["refuse"])


def test_an_edit_becomes_the_output(hub, server):
    flow_class, _ = review_flow(HandraiseProvider(hub, edit=True), Payment(amount=100))
    ended = in_background(flow_class().kickoff)
    server.answer(outcome="approved", edited={"amount": 60})
    assert ended().output == Payment(amount=60)


def test_an_edit_keeps_the_digits_and_types_that_json_cannot_show(hub, server):
    output = {"account": 2**63 + 1, "fee": Decimal("0.10"), "lines": [2**63 + 2, Decimal("1.50")], "urgent": 1}
    flow_class, _ = review_flow(HandraiseProvider(hub, edit=True), output)
    ended = in_background(flow_class().kickoff)
    edited = {"account": str(2**63 + 3), "fee": "0.25", "lines": ["1.50", str(2**63 + 2)], "urgent": 1}
    server.answer(outcome="approved", edited=edited)
    lines = [Decimal("1.50"), 2**63 + 2]
    assert ended().output == {"account": 2**63 + 3, "fee": Decimal("0.25"), "lines": lines, "urgent": 1}


def test_an_edit_keeps_a_models_secret_and_hidden_fields(hub, server):
    class Transfer(BaseModel):
        amount: int
        token: SecretStr
        ledger: str = Field(default="main", exclude=True)

    flow_class, _ = review_flow(HandraiseProvider(hub, edit=True), Transfer(amount=9, token="t0k", ledger="escrow"))
    ended = in_background(flow_class().kickoff)
    server.answer(outcome="approved", edited={"amount": 6, "token": "**********"})
    assert ended().output == Transfer(amount=6, token="t0k", ledger="escrow")


def test_parallel_gates_get_their_own_answers(hub, server):
    provider = HandraiseProvider(hub)

    class Both(Flow):
        @start()
        @human_feedback("Legal?", emit=["approved", "rejected"], provider=provider)
        def legal(self):
            return "terms"

        @start()
        @human_feedback("Any notes?", provider=provider)
        def notes(self):
            return "copy"

    flow = Both()
    ended = in_background(flow.kickoff)
    for question in server.asked(2):
        server.answer(question["id"], text="rejected" if question["outcomes"] else "Shorter, please")
    ended()
    results = {(result.method_name, result.outcome, result.feedback) for result in flow.human_feedback_history}
    assert results == {("legal", "rejected", "rejected"), ("notes", None, "Shorter, please")}


def test_a_rerun_finds_the_answer_that_it_missed_and_uses_it_once(hub, server, store):
    class Crashing(Client):
        def wait(self, *_args, **_options):
            raise RuntimeError("crash")

    doomed, _ = review_flow(HandraiseProvider(Crashing(server.url, token=server.token)))
    with pytest.raises(RuntimeError, match="crash"):
        doomed(persistence=store).kickoff({"id": "order-1"})
    server.answer(outcome="approved")

    flow_class, ran = review_flow(HandraiseProvider(hub))
    in_background(flow_class(persistence=store).kickoff, {"id": "order-1"})()
    assert ran == ["pay"]
    ended = in_background(flow_class(persistence=store).kickoff, {"id": "order-1"})
    server.answer(outcome="rejected")
    ended()
    assert ran == ["pay", "refuse"]


def test_a_paused_flow_that_is_run_again_asks_once_and_pays_once(hub, server, store):
    provider = HandraiseProvider(hub, pause=True)
    flow_class, ran = review_flow(provider)
    pauses = [flow_class(persistence=store).kickoff({"id": "order-2"}) for _ in range(2)]
    assert [pause.callback_info["question_id"] for pause in pauses] == [server.asked()[0]["id"]] * 2
    with fails_with("timeout"):
        provider.resume(flow_class, "order-2", timeout=0, persistence=store)
    server.answer(outcome="approved")
    flow_class(persistence=store).kickoff({"id": "order-2"})
    with fails_with("wrong_status", "not paused"):
        provider.resume(flow_class, "order-2", persistence=store)
    assert ran == ["pay"]


def test_two_callers_resume_a_flow_once(server, store):
    both = threading.Barrier(2)

    class InStep(Client):
        def wait(self, *args, **options):
            question = super().wait(*args, **options)
            both.wait(PATIENCE)
            return question

    provider = HandraiseProvider(InStep(server.url, token=server.token), pause=True)
    flow_class, ran = review_flow(provider)
    flow_id = flow_class(persistence=store).kickoff().context.flow_id
    callers = [in_background(provider.resume, flow_class, flow_id, persistence=store) for _ in range(2)]
    server.answer(outcome="approved")
    refusals = 0
    for ended in callers:
        try:
            ended()
        except Exception as error:
            refusals += error.code == "wrong_status"
    assert (ran, refusals) == (["pay"], 1)


@pytest.mark.parametrize("version", ["1.15.16", "1.16.0a1", "2.0.0"])
def test_refuses_a_version_whose_private_method_is_untested(monkeypatch, version):
    monkeypatch.setattr("crewai.__version__", version)
    with fails_with("unsupported"):
        HandraiseProvider()


def test_example_resumes_in_another_process(server, monkeypatch):
    flow_id = re.search(r"Run this again with (\S+)", run_example("crewai_flow.py", server))[1]
    server.answer(outcome="rejected", text="Wrong day")
    monkeypatch.setenv("HANDRAISE_SERVER", server.url)
    monkeypatch.setenv("HANDRAISE_TOKEN", server.token)
    monkeypatch.setattr("sys.argv", ["crewai_flow.py", flow_id])
    assert runpy.run_path(str(EXAMPLES / "crewai_flow.py"))["result"] == "Discarded: Wrong day"

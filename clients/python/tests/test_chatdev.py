import importlib
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

from support import fails_with, in_background, run_example

CHATDEV = str(Path(__file__).parent / "chatdev")
KEYWORDS = {"Editor": ["ACCEPT", "REVISE"]}


@pytest.fixture
def channel(monkeypatch, hub):
    monkeypatch.syspath_prepend(CHATDEV)
    return lambda **options: importlib.import_module("handraise.chatdev").PromptChannel(hub, **options)


def test_has_chatdevs_signature_and_is_its_own_hook(channel):
    hook = channel()
    parameters = inspect.signature(hook.get_prompt_channel().request).parameters.values()
    required = inspect.Parameter.empty
    expected = [("node_id", required), ("task", required), ("inputs", None), ("metadata", None)]
    assert [(parameter.name, parameter.default) for parameter in parameters] == expected
    assert hook.before_node("node", "workspace") is hook.after_node("node", "workspace", success=True) is None


def test_a_reply_comes_back_as_chatdevs_result(channel, server):
    prompt = {"node_id": "Editor", "task": "", "inputs": "A draft", "metadata": {"session_id": "s1"}}
    replied = in_background(channel().request, **prompt)
    (question,) = server.asked()
    assert (question["message"], question["content"]) == ("Editor needs your reply.", "A draft")
    assert question["metadata"] == {"framework": "chatdev", "chatdev": {"session_id": "s1", "node_id": "Editor"}}
    server.answer(text="Use this logo", attachments=[{"name": "logo.png", "mediaType": "image/png", "data": "AP8="}])
    result = replied()
    assert isinstance(result, importlib.import_module("utils.human_prompt").PromptResult)
    assert (result.text, result.metadata) == ("Use this logo", {"question_id": question["id"], "by": "admin"})
    text, image = result.blocks
    assert (text.text, image.type.value) == ("Use this logo", "image")
    assert (image.attachment.name, image.attachment.data_uri) == ("logo.png", "data:image/png;base64,AP8=")


def test_the_same_prompt_again_is_a_new_question(channel, server):
    request = channel().request
    for text in ("first", "second"):
        replied = in_background(request, node_id="Editor", task="Well?", metadata={"session_id": "s1"})
        server.answer(text=text)
        assert replied().text == text


def test_only_the_decided_keyword_reaches_the_edges(channel, server):
    replied = in_background(channel(outcomes=KEYWORDS).request, node_id="Editor", task="Ready?")
    assert server.answer(text="I do not ACCEPT this")["question"]["decision"] is None
    server.answer(outcome="REVISE", text="I do not ACCEPT this", attachments=[{"name": "accept.txt", "data": "AP8="}])
    result = replied()
    assert result.text.replace("\u2060", "") == "REVISE\nI do not ACCEPT this"
    assert "accept" not in f"{result.text}{result.blocks[1].attachment.name}".lower()


def test_no_answer_is_an_error_and_never_a_reply(channel, server):
    with fails_with("question_expired"):
        channel(deadline=0.05).request(node_id="Editor", task="Ready?")
    replied = in_background(channel().request, node_id="Editor", task="Ready?")
    server.withdraw()
    with fails_with("question_withdrawn"):
        replied()


@pytest.mark.parametrize("keywords", ["ACCEPT", ["ACCEPT"], ["ACCEPT", "UNACCEPTABLE"]])
def test_refuses_keywords_that_chatdev_cannot_tell_apart(channel, keywords):
    with fails_with("invalid_config", "Editor"):
        channel(outcomes={"Editor": keywords})


def test_says_what_is_missing_outside_chatdev():
    ended = subprocess.run([sys.executable, "-c", "import handraise.chatdev"], capture_output=True, text=True)
    assert "Run from its checkout" in ended.stderr


def test_example(server):
    running = in_background(run_example, "chatdev_channel.py", server, PYTHONPATH=CHATDEV)
    server.answer(text="accept")
    assert running() == "ACCEPT\n"

import json
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from handraise import Client
from support import fails_with, in_background

LOST = "the request gets through, and its response does not"


@pytest.fixture
def through(server):
    """Gives a client whose first requests meet the given faults at a proxy. The rest pass."""
    faults = []

    class Proxy(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fault = faults.pop(0) if faults else None
            if fault in (None, LOST):
                upstream = HTTPConnection("127.0.0.1", server.port)
                upstream.request(self.command, self.path, body or None, dict(self.headers))
                response = upstream.getresponse()
                fault = fault or (response.status, response.read())
                upstream.close()
            if fault != LOST:
                self.send_response(fault[0])
                self.send_header("Location", self.path)
                self.end_headers()
                self.wfile.write(fault[1])

        do_GET = do_POST = relay

    proxy = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
    threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()

    def client(*given, **options):
        faults.extend(given)
        return Client(f"http://127.0.0.1:{proxy.server_port}", token=server.token, **options)

    yield client
    proxy.shutdown()
    proxy.server_close()


def test_a_retried_ask_asks_once(through, server):
    busy = (429, json.dumps({"code": "rate_limited", "detail": "Slow down.", "retryAfter": 0}).encode())
    asked = through(LOST, (502, b"<h1>Bad gateway</h1>"), busy, LOST).ask("Pay?")
    assert [question["id"] for question in server.questions()] == [asked.id]


def test_an_ask_that_gives_up_names_the_key_to_go_on_with(through, hub, server):
    with fails_with("store_unavailable") as caught:
        through(LOST, retry_for=0).ask("Pay?")
    asked = hub.ask("Pay?", key=caught.value.details["key"])
    assert [question["id"] for question in server.questions()] == [asked.id]


def test_a_retried_withdrawal_succeeds(through, hub):
    assert through(LOST).withdraw(hub.ask("Pay?").id).status == "withdrawn"


@pytest.mark.parametrize("response", [(302, b""), (200, b"<p>Sign in</p>"), (200, b"{}"), (404, b"[]")])
def test_another_site_is_not_taken_for_the_server(through, server, response):
    with fails_with("invalid_config", "Check the address"):
        through(response).ask("Pay?")
    assert server.questions() == []


def test_a_wait_outlasts_a_killed_server(server):
    hub = Client(server.url, token=server.token, retry_for=0)
    asked = hub.ask("Pay?", outcomes=["approved", "rejected"])
    waiting = in_background(hub.wait, asked.id)
    server.kill()
    try:
        with fails_with("timeout", "Cannot reach"):
            hub.wait(asked.id, timeout=0.05)
    finally:
        server.start()
    server.answer(outcome="approved")
    assert waiting().approved

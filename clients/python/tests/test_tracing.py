import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry import trace

from handraise import Client, HandraiseError


def test_the_active_span_is_sent_as_traceparent():
    sent = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            sent.append(self.headers["traceparent"])
            self.rfile.read(int(self.headers["content-length"]))
            self.send_error(404)

    span = trace.NonRecordingSpan(trace.SpanContext(0xA, 0xB, is_remote=False, trace_flags=trace.TraceFlags(1)))
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = Client(f"http://127.0.0.1:{server.server_port}", token="any")
        with trace.use_span(span), pytest.raises(HandraiseError):
            hub.lessons("refund")
        with pytest.raises(HandraiseError):
            hub.lessons("refund")
        server.shutdown()
    assert sent == [f"00-{0xA:032x}-{0xB:016x}-01", None]

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from handraise import HandraiseError

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "examples/python"
# Seconds. On a busy machine, importing CrewAI alone can take more than a minute.
PATIENCE = 240
ADMIN_TOKEN = "an-admin-token-for-tests"


class Server:
    """A real `handraise serve`, and the admin who answers there."""

    def __init__(self, folder):
        self.folder = folder
        self.port = 0
        self.start()
        self.token = self.command("tokens", "create", "bot", "--role", "agent").communicate()[0].strip()

    def command(self, *args):
        env = {**os.environ, "HANDRAISE_STORE": str(self.folder / "store.db"), "HANDRAISE_ADMIN_TOKEN": ADMIN_TOKEN}
        line = ["node", ROOT / "dist/cli/bin.js", *args]
        return subprocess.Popen(line, cwd=self.folder, env=env, stdout=subprocess.PIPE, text=True)

    def start(self):
        self.process = self.command("serve", "--port", str(self.port))
        line = self.process.stdout.readline()
        assert line.startswith("listening on "), "The server did not start. Run npm run build."
        self.url = line.split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def call(self, path, body=None):
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        with urlopen(Request(f"{self.url}/v1/{path}", data, headers), timeout=PATIENCE) as response:
            return json.load(response)

    def questions(self, status="open"):
        return self.call(f"questions?status={status}&limit=1000")["items"]

    def asked(self, count=1):
        """The open questions, once there are that many."""
        until = time.monotonic() + PATIENCE
        while len(found := self.questions()) < count:
            assert time.monotonic() < until, "Nothing was asked."
            time.sleep(0.05)
        return found

    def answer(self, question_id=None, **answer):
        return self.call(f"questions/{question_id or self.asked()[0]['id']}/answers", answer)

    def withdraw(self):
        self.call(f"questions/{self.asked()[0]['id']}/withdraw", {})


def in_background(work, *args, **options):
    """Starts the work, and gives a function that waits for its result. A stuck one does not hold up the exit."""
    future = Future()

    def run():
        try:
            future.set_result(work(*args, **options))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return lambda: future.result(PATIENCE)


@contextmanager
def fails_with(code, match=None):
    with pytest.raises(HandraiseError, match=match) as caught:
        yield caught
    assert caught.value.code == code


def run_example(name, server, **env):
    env = {**os.environ, "HANDRAISE_SERVER": server.url, "HANDRAISE_TOKEN": server.token, **env}
    line = [sys.executable, EXAMPLES / name]
    return subprocess.run(line, env=env, stdout=subprocess.PIPE, text=True, check=True, timeout=PATIENCE).stdout

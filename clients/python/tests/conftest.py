import os
import tempfile

import pytest

from handraise import Client
from support import Server

# CrewAI reads these as it is imported.
CREWAI_HOME = tempfile.TemporaryDirectory(prefix="handraise-crewai-")
for name in [name for name in os.environ if name.startswith(("HANDRAISE_", "OPENAI_", "ANTHROPIC_", "REDIS_"))]:
    del os.environ[name]
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_TESTING="true",
    CREWAI_STORAGE_DIR=CREWAI_HOME.name,
    OTEL_SDK_DISABLED="true",
)


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    yield server
    server.kill()


@pytest.fixture
def server(shared_server):
    yield shared_server
    if ids := [question["id"] for question in shared_server.questions()]:
        shared_server.call("withdrawals", {"ids": ids})


@pytest.fixture
def hub(server):
    return Client(server.url, token=server.token)

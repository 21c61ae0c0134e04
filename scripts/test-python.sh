#!/usr/bin/env bash
# Lints, checks the types of and tests the Python client, and checks the bridge that runs a flow's Python.
# Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
bash scripts/python-env.sh
PATH="$PWD/.cache/python/bin:$PATH"
# uv installs no bytecode, so each process would compile CrewAI again.
unset PYTHONDONTWRITEBYTECODE
ruff check clients/python examples/python
ruff format --check clients/python examples/python
cd clients/python
bridge=../../src/formats/code/python-bridge.py
ruff check --config pyproject.toml "$bridge"
ruff format --check --config pyproject.toml "$bridge"
mypy src "$bridge"
pytest -q "$@"

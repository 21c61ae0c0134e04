#!/usr/bin/env bash
# Lints, checks the types of and tests the Python client. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
bash scripts/python-env.sh
PATH="$PWD/.cache/python/bin:$PATH"
# uv installs no bytecode, so each process would compile CrewAI again.
unset PYTHONDONTWRITEBYTECODE
ruff check clients/python examples/python
ruff format --check clients/python examples/python
cd clients/python
mypy
pytest -q "$@"

#!/usr/bin/env bash
# Makes .cache/python: a virtual environment with the Python client as built from this checkout, CrewAI and the linters.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=.cache/python
if ! python3 -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 14))'; then
  echo "The checks of the Python client need python3 to be 3.10 to 3.13, as CrewAI does." >&2
  exit 1
fi
if [ ! -x "$venv/bin/uv" ]; then
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet uv==0.13.15
fi
# Naming the group too makes this fail if the lock file has fallen behind pyproject.toml.
"$venv/bin/uv" pip install --quiet --python "$venv/bin/python" --reinstall-package handraise \
  --requirements clients/python/requirements-dev.txt --group clients/python/pyproject.toml:dev ./clients/python

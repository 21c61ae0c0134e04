#!/usr/bin/env bash
# uv, with which the built-in tools make Python environments. It comes from its makers' package on PyPI.
set -euo pipefail
cd "$(dirname "$0")/../.."
if command -v uv >/dev/null || [ -x .cache/uv/bin/uv ]; then
  exit 0
fi
python3 -m venv .cache/uv
.cache/uv/bin/pip install --quiet uv

#!/usr/bin/env bash
# The virtual environment in which `npm run test:python` runs.
set -euo pipefail
if ! python3 -c 'import ensurepip, venv' 2>/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends python3 python3-venv
fi
bash "$(dirname "$0")/../../scripts/python-env.sh"

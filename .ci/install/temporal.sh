#!/usr/bin/env bash
# Temporal's command line, whose development server the Temporal tests start on loopback.
set -euo pipefail
cd "$(dirname "$0")/../.."
if command -v temporal >/dev/null || [ -x .cache/temporal/bin/temporal ]; then
  exit 0
fi
if ! command -v micromamba >/dev/null; then
  echo "Install micromamba, or put Temporal's \`temporal\` command on the PATH." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$PWD/.cache/temporal" --channel conda-forge temporalio-cli

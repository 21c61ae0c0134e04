#!/usr/bin/env bash
# Version 7 of the AI SDK, and the Node 22 that it needs, for the adapter's test on that major.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder="$PWD/.cache/ai-sdk-7"
if [ ! -x "$folder/node/bin/node" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, which fetches Node 22." >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$folder/node" --channel conda-forge nodejs=22
fi
if [ ! -d "$folder/node_modules/ai" ]; then
  PATH="$folder/node/bin:$PATH" npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund ai@7.1.5 zod@4
fi

#!/usr/bin/env bash
# The programs that the gateway and the hooks are tested with. Their install scripts are not run.
set -euo pipefail
cd "$(dirname "$0")/../.."
packages=(
  @google/gemini-cli@0.72.0
  @modelcontextprotocol/conformance@0.1.16
  @modelcontextprotocol/server-filesystem@2026.8.31
  @openai/codex@0.177.3
)
# Only its types are used, so its binary and its peers are left out.
types=@anthropic-ai/claude-agent-sdk@0.3.358

if ! command -v ip >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends iproute2
fi
# The conformance runner needs a later Node than Handraise does.
[ -x .cache/node22/bin/node ] || micromamba create --yes --quiet --prefix "$PWD/.cache/node22" --channel conda-forge nodejs=22
[ "$(cat .cache/agents/installed 2>/dev/null)" = "${packages[*]} $types" ] && exit 0
mkdir -p .cache/agents/types
npm install --prefix .cache/agents --ignore-scripts --no-audit --no-fund --save-exact "${packages[@]}"
npm install --prefix .cache/agents/types --ignore-scripts --no-audit --no-fund --omit=optional --legacy-peer-deps "$types"
echo "${packages[*]} $types" >.cache/agents/installed

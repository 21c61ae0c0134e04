#!/usr/bin/env bash
# The server programs from which the tests start their own throwaway PostgreSQL.
set -euo pipefail
if [ -n "${HANDRAISE_TEST_POSTGRES:-}" ] || { command -v initdb && command -v pg_basebackup; } >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
  exit 0
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql

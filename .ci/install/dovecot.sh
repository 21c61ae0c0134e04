#!/usr/bin/env bash
# The IMAP and LMTP server from which the email tests start their own throwaway mailbox.
set -euo pipefail
if [ -x /usr/lib/dovecot/imap ] && [ -x /usr/lib/dovecot/lmtp ]; then
  exit 0
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends dovecot-imapd dovecot-lmtpd

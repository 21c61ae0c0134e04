import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { createTransport } from "nodemailer";
import { onTestFinished } from "vitest";
import { eventually } from "../../support/eventually.js";
import { tempFolder } from "../../support/hubs.js";
import { skipWithout } from "../../support/outside.js";
import { freePort } from "../../support/ports.js";
import { OUR_ADDRESS } from "./mail.js";

const PROGRAM = "/usr/sbin/dovecot";
/** Debian packs each protocol by itself. */
const PARTS = [PROGRAM, "/usr/lib/dovecot/imap", "/usr/lib/dovecot/lmtp"];
export const lacksDovecot = skipWithout(PARTS.every(existsSync));

/** Dovecot 2.3 on loopback, with one mailbox that takes mail by LMTP. With `secure`, it has TLS and takes OAuth 2 too. */
export async function dovecot(secure?: { keyFile: string; certFile: string; introspectionUrl: string }) {
  const folder = tempFolder();
  const [imapPort, tlsPort, lmtpPort] = [await freePort(), await freePort(), await freePort()];
  const { uid, gid, username } = userInfo();
  // It refuses to keep mail as root, and cannot change user otherwise.
  const identity =
    uid === 0
      ? "mail_uid = 65534\nmail_gid = 65534"
      : `mail_uid = ${uid}\nmail_gid = ${gid}\ndefault_login_user = ${username}\ndefault_internal_user = ${username}
default_internal_group = ${execFileSync("id", ["-gn"], { encoding: "utf8" })}`;
  chmodSync(folder, 0o755);
  mkdirSync(join(folder, "mail"));
  chmodSync(join(folder, "mail"), 0o777);
  const introspection = `introspection_mode = post\nintrospection_url = ${secure?.introspectionUrl}
force_introspection = yes\nactive_attribute = active\nactive_value = true\n`;
  writeFileSync(join(folder, "oauth2.conf"), introspection);
  const security = secure
    ? `ssl = yes\nssl_cert = <${secure.certFile}\nssl_key = <${secure.keyFile}
auth_mechanisms = plain xoauth2
passdb {\n driver = oauth2\n mechanisms = xoauth2\n args = ${folder}/oauth2.conf\n}`
    : "ssl = no";
  writeFileSync(
    join(folder, "dovecot.conf"),
    `base_dir = ${folder}/run
state_dir = ${folder}/state
log_path = ${folder}/log
protocols = imap lmtp
listen = 127.0.0.1
${security}
disable_plaintext_auth = no
auth_failure_delay = 0
postmaster_address = postmaster@example.com
first_valid_uid = 1
${identity}
mail_location = maildir:${folder}/mail/box
passdb {\n driver = static\n args = password=imap-password\n}
userdb {\n driver = static\n args = home=${folder}/mail\n}
service anvil {\n chroot =\n unix_listener anvil-auth-penalty {\n mode = 0\n }\n}
service imap-login {\n chroot =\n inet_listener imap {\n port = ${imapPort}\n }\n inet_listener imaps {\n port = ${secure ? tlsPort : 0}\n }\n}
service lmtp {\n inet_listener lmtp {\n port = ${lmtpPort}\n }\n}
`,
  );
  let stop = async () => {};
  const start = async () => {
    const child = spawn(PROGRAM, ["-F", "-c", join(folder, "dovecot.conf")], { stdio: "ignore", detached: true });
    const exited = once(child, "exit");
    stop = async () => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-(child.pid as number), "SIGTERM");
      await exited;
    };
    await eventually(async () => {
      const socket = connect(imapPort, "127.0.0.1");
      await once(socket, "data").finally(() => socket.destroy());
    });
  };
  onTestFinished(() => stop());
  await start();
  const lmtp = createTransport({ host: "127.0.0.1", port: lmtpPort, lmtp: true, ignoreTLS: true });
  return {
    imap: { host: "127.0.0.1", port: imapPort, user: OUR_ADDRESS, password: "imap-password" },
    tlsPort,
    take: (raw: Buffer, from: string) => lmtp.sendMail({ envelope: { from, to: OUR_ADDRESS }, raw }),
    async restart() {
      await stop();
      await start();
    },
  };
}

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createTransport } from "nodemailer";
import { describe, expect, test } from "vitest";
import { email } from "../../src/channels/index.js";
import { tempFolder } from "../support/hubs.js";
import { dovecot, lacksDovecot } from "./support/dovecot.js";
import { listen } from "./support/http.js";
import { OUR_ADDRESS, replyTo, smtpServer } from "./support/mail.js";
import { openTeam } from "./support/team.js";

function certificate() {
  const folder = tempFolder();
  const [keyFile, certFile] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=mail";
  const files = ["-keyout", keyFile, "-out", certFile];
  execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1", ...files], {
    stdio: "ignore",
  });
  return { keyFile, certFile, key: readFileSync(keyFile, "utf8"), cert: readFileSync(certFile, "utf8") };
}

/** Gives tokens by either grant, replaces a refresh token when it is used, and tells Dovecot whose a token is. */
async function issuer() {
  const state = { valid: new Set<string>(), grants: [] as string[], refreshToken: "refresh-secret-0", life: 3600 };
  const { url } = await listen(async (request) => {
    const form = Object.fromEntries(new URLSearchParams(await request.text()));
    if (request.url.includes("introspect"))
      return Response.json({ active: String(state.valid.has(form.token)), email: OUR_ADDRESS });
    const isRefresh = form.grant_type === "refresh_token";
    if (form.client_secret !== "client-secret" || (isRefresh && form.refresh_token !== state.refreshToken))
      return Response.json(
        { error: "invalid_client", error_description: `Not ${form.client_secret}` },
        { status: 401 },
      );
    const count = state.grants.push(`${form.grant_type} ${form.scope ?? ""}`.trim());
    state.valid.add(`access-secret-${count}`);
    if (isRefresh) state.refreshToken = `refresh-secret-${count}`;
    const refresh_token = isRefresh ? state.refreshToken : undefined;
    return Response.json({ access_token: `access-secret-${count}`, expires_in: state.life, refresh_token });
  });
  const oauth = { tokenUrl: `${url}/token`, clientId: "handraise", clientSecret: "client-secret" };
  return Object.assign(state, { url, oauth });
}

async function secureSmtp(tls: "implicit" | "starttls") {
  const [tokens, identity] = [await issuer(), certificate()];
  const smtp = await smtpServer(undefined, {
    ...identity,
    secure: tls === "implicit",
    disabledCommands: [],
    allowInsecureAuth: false,
    authOptional: false,
    authMethods: ["PLAIN", "XOAUTH2"],
    onAuth: ({ accessToken, password, username }, _session, done) =>
      tokens.valid.has(accessToken) || password === "smtp-password"
        ? done(null, { user: username })
        : done(new Error(`Not ${accessToken}`)),
  });
  const { password, ...server } = { ...smtp.settings.smtp, tls, ca: identity.cert };
  const settings = (login: object) => ({ ...smtp.settings, smtp: { ...server, ...login } });
  return { smtp, tokens, identity, settings, password };
}

describe.each(["implicit", "starttls"] as const)("TLS: %s", (tls) => {
  test("SMTP sends with a password, and not to a server whose certificate is unknown", async () => {
    const { smtp, settings, password } = await secureSmtp(tls);
    await (await openTeam({ channels: [settings({ password })] })).ask();
    const { hub, ask } = await openTeam({ channels: [settings({ password, ca: undefined })] });
    const [refused] = await hub.questions.deliveries((await ask()).id);
    expect(refused.error).toMatch(/self.signed certificate/);
    expect(smtp.mails).toHaveLength(1);
  });

  test.skipIf(lacksDovecot)("a question goes out and its reply comes in, both by OAuth 2", async () => {
    const { smtp, tokens, identity, settings } = await secureSmtp(tls);
    const mailbox = await dovecot({ ...identity, introspectionUrl: `${tokens.url}/introspect` });
    const oauth = { ...tokens.oauth, scope: "mail" };
    const port = tls === "implicit" ? mailbox.tlsPort : mailbox.imap.port;
    const imap = { host: "127.0.0.1", port, tls, user: OUR_ADDRESS, oauth, ca: identity.cert };
    const { hub, ask } = await openTeam({ channels: [{ ...settings({ oauth }), imap }] });
    await hub.channels.start();
    const { id } = await ask();
    const composer = createTransport({ streamTransport: true, buffer: true });
    await mailbox.take((await composer.sendMail(replyTo(smtp.mails[0], "Approved"))).message, "p1@example.com");
    expect((await hub.waitFor(id)).decision?.outcome).toBe("approved");
    expect(tokens.grants).toEqual(["client_credentials mail", "client_credentials mail"]);

    const untrusting = await openTeam({ channels: [{ ...settings({ oauth }), imap: { ...imap, ca: undefined } }] });
    expect(JSON.stringify(await untrusting.hub.channels.check())).toMatch(/IMAP server.*self.signed certificate/);
  });
});

test("a token is used until it runs out or is refused, and a new refresh token replaces the old", async () => {
  const { smtp, tokens, settings } = await secureSmtp("starttls");
  const { hub, ask, clock } = await openTeam({
    channels: [settings({ oauth: { ...tokens.oauth, refreshToken: "refresh-secret-0" } })],
  });
  await Promise.all([ask(), ask()]);
  expect(tokens.grants).toEqual(["refresh_token"]);
  tokens.valid.clear();
  tokens.life = 30;
  await ask();
  expect(JSON.stringify([await hub.channels.deliveries(), hub.logged])).not.toContain("-secret");
  await clock.advance("1m");
  await ask();
  expect([smtp.mails.length, tokens.grants.length]).toEqual([4, 3]);
});

test("a refresh token that works once outlasts a restart, and the store alone does not reveal it", async () => {
  const { smtp, tokens, settings } = await secureSmtp("starttls");
  const store = join(tempFolder(), "store.db");
  const channels = [settings({ oauth: { ...tokens.oauth, refreshToken: "refresh-secret-0" } })];
  for (const count of [1, 2]) {
    const { hub, ask } = await openTeam({ store, channels });
    await ask();
    await hub.close();
    expect(smtp.mails).toHaveLength(count);
  }
  expect(readFileSync(store, "latin1")).not.toContain("-secret");
});

test("an issuer's refusal is explained, without the secret", async () => {
  const { tokens, settings } = await secureSmtp("implicit");
  const oauth = { ...tokens.oauth, clientSecret: "wrong-secret" };
  const { hub, ask } = await openTeam({ channels: [settings({ oauth })] });
  const [{ error, status }] = await hub.questions.deliveries((await ask()).id);
  expect([status, error]).toEqual(["pending", expect.stringMatching(/gave no token: invalid_client: Not •+$/)]);
});

test.each([
  [
    { user: "u", password: "p", oauth: { tokenUrl: "https://id.example/t", clientId: "c", clientSecret: "s" } },
    "not both",
  ],
  [{ oauth: { tokenUrl: "https://id.example/t", clientId: "c", clientSecret: "s" } }, "smtp.user is missing"],
  [{ user: "u", oauth: { tokenUrl: "http://id.example/t", clientId: "c", clientSecret: "s" } }, "https://"],
  [{ user: "u", oauth: { tokenUrl: "https://id.example/t", clientId: "c" } }, "clientSecret"],
  [{ ca: "/etc/ca.pem" }, "not its path"],
])("refuses the login %j", (login, advice) => {
  expect(() => email({ from: OUR_ADDRESS, smtp: { host: "smtp.example", ...login } })).toThrow(advice);
});

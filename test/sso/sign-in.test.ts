import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { accountOf } from "../../src/server/access/sso/account.js";
import { createServer } from "../../src/server/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { startServer } from "../server/support.js";
import { startCli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { freePort } from "../support/ports.js";
import { describeStores } from "../support/stores.js";
import { CLIENT, signIn, startProvider, startWithProvider } from "./provider.js";

const staff = (email: string, more = {}) => ({ email, email_verified: true, groups: ["staff"], ...more });

describeStores("single sign-on", ({ newStore }) => {
  test("creates a person, follows their groups and role, and knows them after their address changes", async () => {
    const accounts = { a1: staff("P1@example.com", { name: "P One", groups: ["staff", "/finance"] }) };
    const clock = fakeClock();
    const groups = { Finance: "/finance", legal: ["/legal"] };
    const { hub, signIn } = await startWithProvider(accounts, { groups }, { store: newStore(), clock });
    const first = await signIn("a1", "?to=questions/q1");
    expect(first.at).toMatch(/\d\/questions\/q1$/);
    expect(first.me).toMatchObject({ id: "p1@example.com", name: "P One", role: "reviewer", via: "session" });
    expect((await hub.people.get("p1@example.com")).groups).toEqual(["finance"]);

    await hub.people.put({ id: "p1@example.com", groups: ["finance", "on call"] });
    accounts.a1 = staff("renamed@example.com", { groups: ["admins", "/legal"] });
    expect((await signIn("a1")).me).toMatchObject({ id: "p1@example.com", role: "admin" });
    expect(await hub.people.list()).toMatchObject([{ groups: ["on call", "legal"] }]);

    await clock.advance("13h");
    expect((await first.get("/v1/me")).status).toBe(401);
  });

  test("the tenant comes from a claim, and a missing or double one is refused", async () => {
    const accounts = {
      a1: staff("p1@example.com", { org: "acme" }),
      a2: staff("p2@example.com", { org: "ours" }),
      a3: staff("p3@example.com"),
      a4: staff("p4@example.com", { org: ["acme", "ours"] }),
    };
    const settings = { claims: { tenant: "org" }, defaultTenant: "ours" };
    const { hub, signIn } = await startWithProvider(accounts, settings, { store: newStore() });
    expect((await signIn("a1")).me).toMatchObject({ id: "p1@example.com", tenant: "acme" });
    expect((await signIn("a2")).me).not.toHaveProperty("tenant");
    for (const account of ["a3", "a4"]) expect((await signIn(account)).problem).toBe("no-tenant");
    expect(await hub.tenant("acme").people.list()).toMatchObject([{ id: "p1@example.com" }]);
    expect(await hub.people.list()).toMatchObject([{ id: "p2@example.com" }]);
  });
});

test("an address entitles only if it is verified, exact and not linked to another account", async () => {
  const accounts = {
    unverified: staff("p1@example.com", { email_verified: false }),
    alias: staff("p1+other@example.com"),
    owner: staff("p1@example.com"),
    successor: staff("p1@example.com"),
    newcomer: staff("p9@example.com", { email_verified: false }),
  };
  const { hub, issuer, signIn } = await startWithProvider(accounts);
  await hub.people.put({ id: "p1", contacts: { email: "p1@example.com" } });
  for (const account of ["unverified", "alias"]) expect((await signIn(account)).problem).toBe("unlinked");
  expect(hub.logged[0]).toContain(`oidc: ${issuer}#unverified`);
  expect((await signIn("owner")).me.id).toBe("p1");
  expect((await signIn("successor")).problem).toBe("unlinked");

  const { id } = (await signIn("newcomer")).me;
  expect((await hub.people.get(id)).contacts).toEqual({ oidc: `${issuer}#newcomer` });
  await hub.people.put({ id: "p1", contacts: { oidc: `${issuer}#unverified` } });
  expect((await signIn("unverified")).me.id).toBe("p1");
});

test("who is refused gets a reason, and no session or profile", async () => {
  const hd = "example.com";
  const accounts = {
    guest: staff("p2@example.com", { hd, groups: ["guests"] }),
    outsider: staff("p3@example.org", { hd: "example.org" }),
    stranger: staff("p4@example.com", { hd }),
    leaver: staff("p1@example.com", { hd }),
  };
  const { hub, signIn } = await startWithProvider(accounts, { require: { hd }, createPeople: false });
  await hub.people.put({ id: "p1", active: false, contacts: { email: "p1@example.com" } });
  const problems = { guest: "not-allowed", outsider: "not-allowed", stranger: "unknown", leaver: "deactivated" };
  for (const [account, problem] of Object.entries({ ...problems, cancelled: "denied" }))
    expect(await signIn(account)).toMatchObject({ problem, me: { code: "unauthenticated" } });
  expect(await hub.people.list()).toEqual([]);
});

test("a response counts only in the browser that began it, and leads only into the inbox", async () => {
  const { url, signIn } = await startWithProvider({ a1: staff("p1@example.com") });
  const { at, callback } = await signIn("a1", "?to=//127.0.0.1/elsewhere");
  expect(at).toBe(`${url}/`);
  const again = await fetch(callback, { redirect: "manual" });
  expect(again.headers.get("location")).toBe(`${url}/sign-in?problem=expired`);
  expect(again.headers.getSetCookie()).toEqual([]);
});

test("a wrong secret, or a provider that is down, is explained in the log", async () => {
  const wrong = await startWithProvider({ a1: staff("p1@example.com") }, { clientSecret: "mistyped" });
  expect((await wrong.signIn("a1")).problem).toBe("failed");
  expect(wrong.hub.logged.join()).toContain("invalid_client");
  const oidc = { issuer: `http://127.0.0.1:${await freePort()}`, ...CLIENT, roles: { reviewer: "*" } };
  const down = await startServer({}, { oidc });
  expect((await signIn(down.url, "a1")).problem).toBe("unreachable");
  expect((await down.admin.get("/openapi.json")).body.paths).toHaveProperty("/v1/sso/callback");
});

test("claims may be nested or named by an address, and a list that was left out is not an empty one", () => {
  const options = { issuer: "", clientId: "", roles: { admin: "a", reviewer: "*" } };
  const base = { iss: "i", sub: "s" };
  const roleBy = (roles: string, claims: object) =>
    accountOf([{ ...base, ...claims }], { ...options, claims: { roles } }).role;
  expect(roleBy("realm_access.roles", { realm_access: { roles: ["a"] } })).toBe("admin");
  expect(roleBy("https://example.com/roles", { "https://example.com/roles": "a" })).toBe("admin");
  expect(roleBy("groups", { groups: ["*"] })).toBe("reviewer");
  expect(() => roleBy("groups", { _claim_names: { groups: "src1" } })).toThrow("left out");
  const sources = [
    { ...base, email: "p1@example.com" },
    { email: "p2@example.com", email_verified: true },
  ];
  expect(accountOf(sources, options).isEmailVerified).toBe(false);
});

test.each([
  [{ issuer: "http://login.example.com" }, "oidc.issuer: Write an https:// address"],
  [{ roles: {} }, "oidc.roles: Say who"],
  [{ tenants: { acme: "a" } }, "need claims.tenant"],
])("bad settings are refused: %j", async (change, message) => {
  const hub = await openHub();
  const oidc = { issuer: "https://login.example.com", clientId: "c", roles: { reviewer: "*" }, ...change };
  expect(() => createServer(hub, { oidc })).toThrow(message);
});

test("serve takes it from handraise.yaml", async () => {
  const cwd = tempFolder();
  const { issuer, register } = await startProvider({ a1: staff("p1@example.com") });
  const settings = `oidc: {issuer: "${issuer}", clientId: handraise, clientSecret: "\${SECRET}", roles: {admin: staff}}`;
  writeFileSync(join(cwd, "handraise.yaml"), settings);
  const serve = startCli(["serve", "--port", "0"], { cwd, env: { SECRET: CLIENT.clientSecret } });
  const [, url] = await serve.printed(/listening on (\S+)/);
  register(url);
  expect((await signIn(url, "a1")).me).toMatchObject({ id: "p1@example.com", role: "admin" });
});

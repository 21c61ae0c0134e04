import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createServer } from "../../src/server/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { failure, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { ADMIN_TOKEN, callerAt, openSocket, REFUND, type serveHub, startServer } from "./support.js";

type Served = Awaited<ReturnType<typeof serveHub>>;

async function codeFor({ server }: Served, name = "p1", role: "reviewer" | "admin" = "reviewer") {
  return (await server.tokens.link({ for: name, role })).url.split("#")[1];
}

async function signIn({ stranger, url }: Served, body: object) {
  const setCookie = (await stranger.post("/v1/sessions", body)).headers.get("set-cookie") ?? "";
  return { ...callerAt(url, { cookie: setCookie.split(";")[0] }), setCookie };
}

describeStores("signing in", ({ newStore }) => {
  it("takes a link once, of racing uses too, and not after it has expired", async () => {
    const clock = fakeClock();
    const served = await startServer({ store: newStore(), clock });
    const [code, late] = [await codeFor(served), await codeFor(served)];
    expect((await served.withToken(code).get("/v1/me")).status).toBe(401);
    const uses = await Promise.all([1, 2, 3, 4].map(() => served.stranger.post("/v1/sessions", { code })));
    expect(uses.map(({ status }) => status).sort()).toEqual([201, 401, 401, 401]);
    await clock.advance("1d");
    expect((await served.stranger.post("/v1/sessions", { code: late })).status).toBe(401);
  });

  it("ends a token's sessions and streams with it, on every server", async () => {
    const store = newStore();
    const [one, other] = [await startServer({ store }), await startServer({ store })];
    const { id, token } = await one.server.tokens.create({ for: "p1", role: "reviewer" });
    const callers = [other.withToken(token), await signIn(other, { token })];
    const streams = await Promise.all(callers.map((caller) => caller.events()));
    expect(streams.map(({ status }) => status)).toEqual([200, 200]);
    await one.admin.send("DELETE", `/v1/tokens/${id}`);
    await one.hub.ask(REFUND);
    for (const caller of callers) expect((await caller.get("/v1/me")).status).toBe(401);
    for (const stream of streams) expect(await stream.next()).toBeNull();
  });
});

it("gives a cookie that scripts cannot read, and takes it back on signing out", async () => {
  const served = await startServer();
  const browser = await signIn(served, { code: await codeFor(served) });
  expect(browser.setCookie).toMatch(/^handraise_session=hrs_\S+; Max-Age=2592000; Path=\/; HttpOnly; SameSite=Lax$/);
  const { id } = await served.hub.ask(REFUND);
  const { question } = (await browser.post(`/v1/questions/${id}/answers`, { text: "yes" })).body;
  expect(question.decision).toMatchObject({ by: "p1", channel: "inbox" });
  expect((await browser.send("GET", "/v1/me", undefined, { authorization: "Bearer wrong" })).status).toBe(401);
  expect((await browser.send("DELETE", "/v1/sessions/current")).headers.get("set-cookie")).toContain("Max-Age=0");
  expect((await browser.get("/v1/me")).status).toBe(401);
});

it("makes links and cookies for the public address", async () => {
  const served = await startServer({}, { publicUrl: "https://example.com/reviews/" });
  const { url } = (await served.admin.post("/v1/sign-in-links", { for: "p1" })).body;
  expect(url).toMatch(/^https:\/\/example.com\/reviews\/sign-in#hrl_/);
  expect((await signIn(served, { code: url.split("#")[1] })).setCookie).toMatch(/Path=\/reviews; HttpOnly; Secure/);
});

it("shuts out an expired token and a deactivated person, and lets no agent sign in", async () => {
  const clock = fakeClock();
  const { hub, server, as, withToken, stranger } = await startServer({ clock });
  const brief = withToken((await server.tokens.create({ for: "bot", role: "agent", expiresIn: "1h" })).token);
  await hub.people.put({ id: "p1" });
  const p1 = await as("p1", "reviewer");
  const statuses = async () => [(await brief.get("/v1/me")).status, (await p1.get("/v1/me")).status];
  expect(await statuses()).toEqual([200, 200]);
  expect((await stranger.post("/v1/sessions", { token: brief.token })).status).toBe(403);
  expect((await stranger.get(`/v1/me?token=${p1.token}`)).status).toBe(401);
  await clock.advance("1h");
  await hub.people.deactivate("p1");
  expect(await statuses()).toEqual([401, 401]);
});

it("is closed when it has no admin token, and listens on loopback", async () => {
  const { url, withToken, stranger } = await startServer({}, { adminToken: "" });
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  for (const token of ["", "undefined"]) {
    expect((await withToken(token).get("/v1/me")).status).toBe(401);
    expect((await stranger.post("/v1/sessions", { token })).status).toBe(401);
  }
});

it("keeps no secret in the store or the log", async () => {
  const store = join(tempFolder(), "store.db");
  const lines: unknown[] = [];
  const keep = (...line: unknown[]) => void lines.push(line);
  const served = await startServer({ store }, { logger: { info: keep, warn: keep, error: keep } });
  const [{ token }, code] = [await served.as("p1", "admin"), await codeFor(served)];
  const sessions = [await signIn(served, { code }), await signIn(served, { token: ADMIN_TOKEN })];
  await served.stranger.get(`/api/workflows?token=${token}`);
  const listed = (await served.admin.get("/v1/tokens")).text;
  await served.hub.close();
  const kept = readFileSync(store, "latin1") + JSON.stringify(lines) + listed;
  const secrets = [token, code, ADMIN_TOKEN, ...sessions.map(({ headers }) => headers.cookie.split("=")[1])];
  expect(secrets.filter((secret) => kept.includes(secret))).toEqual([]);
  expect(lines).toContainEqual([
    expect.objectContaining({ route: "/api/workflows", status: 200, caller: "p1" }),
    "request",
  ]);
});

it("takes writes and WebSockets only from its own pages and the listed origins", async () => {
  const friend = "https://app.example.com";
  const served = await startServer({}, { origins: [`${friend}/`] });
  const browser = await signIn(served, { token: ADMIN_TOKEN });
  const write = (headers: Record<string, string>) => browser.send("POST", "/v1/questions", REFUND, headers);
  for (const origin of ["https://other.example.com", "null", "http://127.0.0.1:1", `${friend}.example.org`]) {
    const refused = await write({ origin });
    expect([refused.status, refused.headers.get("access-control-allow-origin")], origin).toEqual([403, null]);
    expect((await failure(openSocket(served.url, { ...browser.headers, origin }))).message).toContain("403");
  }
  expect((await write({ "sec-fetch-site": "cross-site" })).status).toBe(403);
  expect((await served.hub.questions.list()).items).toEqual([]);
  for (const origin of [served.url, friend]) {
    expect((await write({ origin })).status).toBe(201);
    expect((await openSocket(served.url, { ...browser.headers, origin })).sessionId).toMatch(/^s/);
  }
  const preflight = await served.stranger.send("OPTIONS", "/v1/questions", undefined, { origin: friend });
  expect([preflight.status, preflight.headers.get("access-control-allow-origin")]).toEqual([204, friend]);
});

it("serves pages under a policy that allows nothing inline and nothing from elsewhere", async () => {
  const inbox = tempFolder();
  writeFileSync(join(inbox, "index.html"), "<html><head></head></html>");
  const { stranger } = await startServer({}, { inbox, basePath: "/reviews" });
  const page = await stranger.get("/questions/q1");
  expect(page.text).toBe('<html><head><base href="/reviews/"></head></html>');
  const policy = page.headers.get("content-security-policy") ?? "";
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|https?:|\*/);
  for (const path of ["/assets/..%2F..%2Fpackage.json", "/v1/nothing"])
    expect((await stranger.get(path)).status).toBe(404);
  const wrongMethod = await stranger.send("PUT", "/v1/questions");
  expect([wrongMethod.status, wrongMethod.headers.get("allow")]).toEqual([405, "POST, GET"]);
});

it("refuses by name what is over a limit, and does not wait for the end of such a body", async () => {
  const { admin, url } = await startServer({ limits: { content: 2000, reply: 1000, attachment: 3000 } });
  const { id } = (await admin.post("/v1/questions", REFUND)).body;
  const attachments = [{ name: "a", data: Buffer.alloc(3001).toString("base64") }];
  const refused = [
    await admin.post("/v1/questions", { ...REFUND, content: "x".repeat(2001) }),
    await admin.post(`/v1/questions/${id}/answers`, { text: "x".repeat(1001) }),
    await admin.post("/v1/questions", { ...REFUND, attachments }),
  ];
  expect(refused.map(({ status, body }) => [status, body.limit])).toEqual(
    ["content", "reply", "attachment"].map((limit) => [413, limit]),
  );
  for (const [headers, bytes] of [
    [{ "content-length": "1000000000" }, 1],
    [{}, 100_000],
  ] as const) {
    const unfinished = request(`${url}/v1/questions`, { method: "POST", headers: { ...admin.headers, ...headers } });
    unfinished.on("error", () => {}).write(" ".repeat(bytes));
    expect(await new Promise((resolve) => unfinished.on("response", ({ statusCode }) => resolve(statusCode)))).toBe(
      413,
    );
    unfinished.destroy();
  }
});

it("limits each caller's rate, and says when to come back", async () => {
  const clock = fakeClock();
  const { as } = await startServer({ clock }, { rateLimit: 2 });
  const [bot, other] = [await as("bot", "agent"), await as("other", "agent")];
  const status = async (caller = bot) => (await caller.get("/v1/me")).status;
  expect([await status(), await status(), await status(), await status(other)]).toEqual([200, 200, 429, 200]);
  expect((await bot.get("/v1/me")).headers.get("retry-after")).toBe("30");
  await clock.advance("30s");
  expect([await status(), await status()]).toEqual([200, 429]);
});

it("shuts the admin token, and no other, to an address that keeps getting tokens wrong", async () => {
  const clock = fakeClock();
  const { server, as } = await startServer({ clock });
  const { token } = await as("p1", "reviewer");
  const status = async (given: string) =>
    (await server.fetch(new Request("http://localhost/v1/me", { headers: { authorization: `Bearer ${given}` } })))
      .status;
  for (let tries = 0; tries < 300; tries++) expect(await status("mistyped")).toBe(401);
  expect([await status("mistyped"), await status(ADMIN_TOKEN), await status(token)]).toEqual([429, 429, 200]);
  await clock.advance("1s");
  expect(await status(ADMIN_TOKEN)).toBe(200);
});

it.each([
  [{ rateLimit: 0 }, /rateLimit/],
  [{ basePath: '/a"b' }, /basePath/],
  [{ origins: ["*"] }, /An origin/],
  [{ publicUrl: "example.com" }, /publicUrl/],
  [{ authenticate: true }, /authenticate/],
  [{ origin: [] }, /Did you mean "origins"/],
])("refuses the options %j", async (options, message) => {
  const { hub } = await startServer();
  expect(() => createServer(hub, options as never)).toThrow(message);
});

import { expect, test } from "vitest";
import { pushService } from "../channels/support/push-service.js";
import { callerAt, openSocket, REFUND, serveHub, startServer } from "../server/support.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

type Served = Awaited<ReturnType<typeof serveHub>>;
const member = async ({ server, withToken }: Served, tenant: string, name = "root", role = "admin") =>
  withToken((await server.tokens.create({ for: name, role: role as "admin", tenant })).token);

describeStores("a server with tenants", ({ newStore }) => {
  test("streams each tenant its own events, live from another process and in a replay", async () => {
    const store = newStore();
    const served = await startServer({ store });
    const callers = [served.admin, await member(served, "acme"), await member(served, "globex")];
    const streams = await Promise.all(callers.map((caller) => caller.events()));
    const other = await openHub({ store });
    const asked: string[][] = [[], [], []];
    for (let round = 0; round < 2; round++) {
      for (const [n, own] of [other, other.tenant("acme"), other.tenant("globex")].entries())
        asked[n].push((await own.ask(REFUND)).id);
    }
    for (const [n, caller] of callers.entries()) {
      for (const stream of [streams[n], await caller.events({ "last-event-id": "0" })]) {
        const events = await stream.until(({ questionId }) => questionId === asked[n][1]);
        expect(events.flatMap(({ questionId }) => questionId ?? [])).toEqual(asked[n]);
      }
    }
  });

  test("signs a browser in to the tenant of its link or token, until that is revoked there", async () => {
    const served = await startServer({ store: newStore() });
    const { server, stranger, url } = served;
    const [acme, globex] = [await member(served, "acme"), await member(served, "globex")];
    const code = (await acme.post("/v1/sign-in-links", { for: "root", role: "admin" })).body.url.split("#")[1];
    const browsers = [];
    for (const body of [{ code }, { token: acme.token }]) {
      const signedIn = await stranger.post("/v1/sessions", body);
      expect(signedIn.body).toMatchObject({ id: "root", tenant: "acme" });
      browsers.push(callerAt(url, { cookie: signedIn.headers.get("set-cookie")?.split(";")[0] ?? "" }));
    }
    // A window that was opened for the same name in another tenant must not act here.
    const expecting = (who: string) =>
      browsers[0].send("POST", "/v1/questions", REFUND, { "handraise-expected-caller": encodeURIComponent(who) });
    expect([(await expecting("globex\nroot")).status, (await expecting("acme\nroot")).status]).toEqual([403, 201]);

    const token = (await server.tokens.list({ tenant: "acme" })).find(({ type }) => type === "token");
    expect(await server.tokens.list()).toEqual([]);
    expect((await globex.send("DELETE", `/v1/tokens/${token?.id}`)).status).toBe(404);
    await server.tokens.revoke(token?.id ?? "", { tenant: "acme" });
    const statuses = await Promise.all(
      [...browsers, acme, globex].map(async (one) => (await one.get("/v1/me")).status),
    );
    expect(statuses).toEqual([200, 401, 401, 200]);
  });
});

test("authenticate names the tenant, and a name that is missing is never taken for the default tenant", async () => {
  const authenticate = ({ headers }: Request) => ({
    id: "p1",
    role: "admin" as const,
    tenant: JSON.parse(headers.get("org") ?? ""),
  });
  const { hub, url } = await startServer({}, { authenticate });
  await hub.ask(REFUND);
  const { id } = await hub.tenant("acme").ask(REFUND);
  const list = (org: unknown) => callerAt(url, { org: JSON.stringify(org) }).get("/v1/questions");
  expect((await list("acme")).body.items).toMatchObject([{ id }]);
  expect((await list("globex")).body.items).toEqual([]);
  for (const org of [null, "", 7]) expect((await list(org)).status).toBe(500);
});

test("only the server's admin token issues a credential for another tenant, which goes on that tenant's record", async () => {
  const served = await startServer();
  const request = { for: "root", role: "admin", tenant: "acme" };
  for (const caller of [await member(served, "globex"), await served.as("admin", "admin")]) {
    for (const path of ["/v1/tokens", "/v1/sign-in-links"]) expect((await caller.post(path, request)).status).toBe(403);
  }
  const { body } = await served.admin.post("/v1/tokens", request);
  expect((await served.withToken(body.token).get("/v1/audit")).body.items).toMatchObject([
    { type: "credential.issued", actor: "admin" },
  ]);
});

test("a server of one tenant's hub admits nobody else", async () => {
  const hub = await openHub();
  const whole = await serveHub(hub);
  const acme = await serveHub(hub.tenant("acme"));
  const tokens = [await member(whole, "acme"), await member(whole, "globex"), await whole.as("root", "admin")];
  const statuses = await Promise.all(
    tokens.map(async ({ token }) => (await acme.withToken(token).get("/v1/me")).status),
  );
  expect(statuses).toEqual([200, 401, 401]);
  expect((await acme.admin.get("/v1/me")).body.tenant).toBe("acme");
  expect((await acme.admin.post("/v1/tokens", { for: "x", role: "admin", tenant: "globex" })).status).toBe(403);
});

test("a tenant uses up only its own rate, however many tokens it has", async () => {
  const served = await startServer({}, { rateLimit: 2 });
  const statuses = async (caller: Served["admin"], times: number) => {
    const found = [];
    for (let n = 0; n < times; n++) found.push((await caller.get("/v1/me")).status);
    return found;
  };
  expect(await statuses(await member(served, "acme", "bot", "agent"), 3)).toEqual([200, 200, 429]);
  expect((await statuses(await member(served, "acme"), 12)).at(-1)).toBe(429);
  expect(await statuses(await member(served, "acme", "fresh", "agent"), 1)).toEqual([429]);
  expect(await statuses(await member(served, "globex", "bot", "agent"), 2)).toEqual([200, 200]);
});

test("a ChatDev socket cannot attach to another tenant's session", async () => {
  const served = await startServer();
  const [acme, globex] = [await member(served, "acme"), await member(served, "globex")];
  const query = `?session_id=${(await openSocket(served.url, acme.headers)).sessionId}`;
  for (const { headers } of [globex, served.admin])
    await expect(openSocket(served.url, headers, query)).rejects.toThrow(/Unknown session/);
  expect(query).toContain((await openSocket(served.url, acme.headers, query)).sessionId);
});

test("the metrics count the named tenants' questions apart", async () => {
  const { hub, admin } = await startServer();
  for (const own of [hub, hub.tenant("acme"), hub.tenant("globex")]) await own.ask(REFUND);
  const { text } = await admin.get("/metrics");
  expect(text).toMatch(/^handraise_questions_open 1$/m);
  expect(text).toMatch(/^handraise_tenants_questions_open 2$/m);
});

test("a push goes to the devices of its own tenant's person of that name", async () => {
  const service = await pushService();
  const served = await startServer({ channels: [service.settings] });
  const devices = [];
  for (const tenant of ["acme", "globex"]) {
    const person = await member(served, tenant, "p1", "reviewer");
    const device = service.newDevice((await person.get("/v1/push")).body.publicKey);
    const { endpoint, keys } = device.subscription;
    await person.post("/v1/push/subscribe", { endpoint, keys, shared: true });
    devices.push(device);
  }
  for (const to of ["p1", undefined]) await served.hub.tenant("acme").ask({ ...REFUND, to });
  await served.hub.ask(REFUND);
  await served.hub.idle();
  expect(devices.map(({ received }) => received.length)).toEqual([2, 0]);
});

import { once } from "node:events";
import { request } from "node:http";
import { createConnection } from "node:net";
import { Hono } from "hono";
import { expect, it, onTestFinished, vi } from "vitest";
import { deferred } from "../../src/base/deferred.js";
import { connect } from "../../src/index.js";
import { createServer } from "../../src/server/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { ADMIN_TOKEN, openSocket, REFUND, startServer } from "./support.js";

describeStores("health and metrics", ({ newStore }) => {
  it("report on the store, and on requests by route", async () => {
    const clock = fakeClock();
    const { hub, admin, stranger } = await startServer({ store: newStore(), clock }, { openMetrics: true });
    const { id } = await hub.ask(REFUND);
    await clock.advance("90s");
    await hub.start("memo");
    await admin.get(`/v1/questions/${id}`);
    const { text, headers } = await stranger.get("/metrics");
    expect(headers.get("content-type")).toContain("text/plain; version=0.0.4");
    expect(text.split("\n")).toEqual(
      expect.arrayContaining([
        "handraise_questions_open 2",
        "handraise_oldest_open_question_seconds 90",
        "handraise_runs_waiting 1",
        'handraise_http_request_seconds_count{method="GET",route="/v1/questions/{id}",status="200"} 1',
      ]),
    );
    expect((await stranger.get("/healthz")).body).toEqual({ status: "ok" });
    await hub.close();
    expect((await stranger.get("/healthz")).status).toBe(503);
  });
});

it("on closing, finishes an answer in hand and ends long polls and streams", async () => {
  const [arrived, allowed] = [deferred(), deferred()];
  let requests = 0;
  const authenticate = async ({ method }: Request) => {
    if (++requests === 2) arrived.resolve();
    if (method === "POST") await allowed.promise;
    return { id: "p1", role: "reviewer" } as const;
  };
  const { hub, server, admin, stranger, url } = await startServer({}, { authenticate });
  const [answered, watched] = [await hub.ask(REFUND), await hub.ask(REFUND)];
  const stream = await admin.events();
  const polling = stranger.get(`/v1/questions/${watched.id}?wait=120`);
  const answering = stranger.post(`/v1/questions/${answered.id}/answers`, { outcome: "approved" });
  await arrived.promise;
  const closing = server.close();
  expect([(await polling).body.status, await stream.next()]).toEqual(["open", null]);
  allowed.resolve();
  await closing;
  expect((await hub.questions.get(answered.id)).status).toBe("decided");
  expect((await answering).status).toBe(200);
  await expect(fetch(`${url}/healthz`)).rejects.toThrow();
});

it("closes without waiting for a connection that a browser has opened and never used", async () => {
  const { server, admin, url } = await startServer();
  const spare = createConnection(Number(new URL(url).port), "127.0.0.1");
  await once(spare, "connect");
  await admin.get("/v1/me");
  // The time that requests get to finish never runs out.
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  await Promise.all([server.close(), once(spare, "close")]);
  expect(spare.destroyed).toBe(true);
});

it("is mounted in a host that speaks Request and Response, and closes only after its requests there", async () => {
  const hub = await openHub();
  const allowed = deferred();
  const server = createServer(hub, {
    basePath: "/reviews",
    async authenticate({ headers, method }) {
      if (method === "POST") await allowed.promise;
      return headers.get("x-user") === "p1" ? { id: "p1", role: "reviewer" } : null;
    },
  });
  const site = new Hono().mount("/reviews", server.fetch);
  const as = (user: string) =>
    connect("http://localhost/reviews", {
      token: "",
      headers: { "x-user": user },
      fetch: async (url, init) => site.request(url, init),
    });
  const { id } = await hub.ask(REFUND);
  expect((await failure(as("p2").questions.get(id))).code).toBe("unauthenticated");
  expect((await as("p1").questions.list()).items).toMatchObject([{ id }]);
  const init = { method: "POST", headers: { "x-user": "p1" }, body: '{"outcome":"approved"}' };
  const answering = site.request(`/reviews/v1/questions/${id}/answers`, init);
  const closed = server.close().then(() => hub.questions.get(id));
  expect((await failure(as("p1").me())).code).toBe("closed");
  allowed.resolve();
  expect([(await closed).decision?.by, (await answering).status]).toEqual(["p1", 200]);
});

it("lets nobody in when the host's login fails, and keeps the cause to the log", async () => {
  const authenticate = () => Promise.reject(new Error("the directory at ldap.internal is down"));
  const { stranger, hub } = await startServer({}, { authenticate });
  const { status, text } = await stranger.get("/v1/questions");
  expect([status, text.includes("ldap"), hub.logged.join().includes("ldap")]).toEqual([500, false, true]);
});

it("serves a proxy that takes the base path off, and a client that offers HTTP/2", async () => {
  const { url, admin } = await startServer({}, { basePath: "/reviews" });
  const { origin } = new URL(url);
  for (const base of [url, origin]) expect((await openSocket(base, admin.headers)).sessionId).toMatch(/^s/);
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, connection: "Upgrade", upgrade: "h2c" };
  const [response] = await once(request(`${origin}/v1/me`, { headers }).end(), "response");
  onTestFinished(() => void response.destroy());
  expect(response.statusCode).toBe(200);
});

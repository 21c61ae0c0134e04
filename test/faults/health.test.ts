import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { deferred } from "../../src/base/deferred.js";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow } from "../../src/index.js";
import { diagnose } from "../../src/operations/doctor.js";
import { fakeClock } from "../../src/testing/index.js";
import { REFUND, startServer } from "../server/support.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const metrics = async (admin) => (await admin.get("/metrics")).text.split("\n");
const doctor = async (hub, name) =>
  (await diagnose(partsOf(hub), { hasStore: true })).filter(({ check }) => check === name);

test.each([
  ["the file is deleted", (path) => rmSync(path)],
  ["its log is deleted", (path) => rmSync(`${path}-wal`)],
  ["the file is moved", (path) => renameSync(path, `${path}.old`)],
])("nothing is acknowledged once %s", async (_what, harm) => {
  const store = join(tempFolder(), "store.db");
  const { hub, admin, stranger } = await startServer({ store });
  const { id } = await hub.ask(REFUND);
  expect((await stranger.get("/healthz")).status).toBe(200);
  harm(store);
  const refusal = { status: 503, body: { code: "store_unavailable" } };
  expect(await stranger.get("/healthz")).toMatchObject(refusal);
  expect(await admin.post("/v1/questions", REFUND)).toMatchObject(refusal);
  expect(await admin.post(`/v1/questions/${id}/answers`, { outcome: "approved" })).toMatchObject(refusal);
  expect(await metrics(admin)).toContain("handraise_store_writable 0");
  expect(await doctor(hub, "store")).toMatchObject([{ status: "fail" }]);
  expect(hub.logged).toContainEqual(expect.stringContaining("was deleted, moved or replaced"));
});

test("on a full disk, reads work, health says so, and a step's result is held until there is room", async () => {
  const [clock, finish] = [fakeClock(), deferred()];
  let executions = 0;
  const flow = defineFlow("work").start("work", () => ++executions && finish.promise.then(() => "x".repeat(50_000)));
  const { hub, admin, stranger } = await startServer({ store: join(tempFolder(), "store.db"), clock, jobs: "caused" });
  const { store } = partsOf(hub).foundation;
  const { id } = await hub.ask({ ...REFUND, deadline: "1s" });
  const run = await hub.start(flow, {}, { wait: false });
  await expect.poll(() => executions).toBe(1);
  // The file may not grow, and the trigger makes the smallest event need new pages.
  await store.transaction(async (tx) => {
    tx.write("CREATE TABLE ballast (data)");
    tx.write("CREATE TRIGGER grow AFTER INSERT ON events BEGIN INSERT INTO ballast VALUES (zeroblob(100000)); END");
  });
  await store.get("PRAGMA max_page_count = 1");
  await clock.advance("1s");
  finish.resolve();

  expect(await stranger.get("/healthz")).toMatchObject({ status: 503, body: { code: "store_full" } });
  expect((await admin.get("/v1/questions")).body.items).toMatchObject([{ id }]);
  for (const path of [`/v1/questions/${id}`, "/v1/counts", "/v1/runs"])
    expect((await admin.get(path)).status).toBe(200);
  expect((await admin.post(`/v1/questions/${id}/answers`, { outcome: "approved" })).status).toBe(503);

  await store.get("PRAGMA max_page_count = 1000000");
  expect([(await hub.runs.wait(run.id)).status, executions]).toEqual(["completed", 1]);
  expect(hub.logged).not.toContainEqual(expect.stringContaining("was interrupted"));
  expect([(await hub.questions.get(id)).status, (await stranger.get("/healthz")).body]).toEqual([
    "expired",
    { status: "ok" },
  ]);
});

describeStores("late timers", ({ newStore }) => {
  test("show in health, metrics and doctor until they have fired", async () => {
    const [clock, store] = [fakeClock(), newStore()];
    const { hub, admin, stranger } = await startServer({ store, clock, jobs: "none" });
    await hub.ask({ ...REFUND, deadline: "1m" });
    await hub.ask({ ...REFUND, deadline: "1d" });
    await clock.advance("90s");
    expect((await stranger.get("/healthz")).body).toEqual({ status: "degraded", problems: ["jobs_late"] });
    const late = ["handraise_store_writable 1", "handraise_jobs_late 1", "handraise_oldest_late_job_seconds 30"];
    expect(await metrics(admin)).toEqual(expect.arrayContaining(late));
    expect(await doctor(hub, "work")).toMatchObject([
      { message: expect.stringContaining('"expire" jobs: 1, by up to 30s') },
    ]);
    await (await openHub({ store, clock })).idle();
    expect((await stranger.get("/healthz")).body).toEqual({ status: "ok" });
  });
});

test("the log names a channel that hangs, and the messages that wait for it", async () => {
  const hang = deferred();
  onTestFinished(() => hang.resolve());
  const channels = [{ name: "pager", deliver: () => hang.promise }];
  const { hub, stranger } = await startServer({ channels, concurrency: 1 });
  for (let count = 0; count < 4; count++) await hub.ask(REFUND);
  const lines = [/^Every place for "deliver:pager" jobs is taken/, /^Late "deliver:pager" jobs: 2/];
  await expect.poll(() => hub.logged).toEqual(lines.map((line) => expect.stringMatching(line)));
  expect((await stranger.get("/healthz")).body.problems).toEqual(["jobs_late", "jobs_stalled"]);
});

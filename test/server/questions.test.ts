import { expect, it } from "vitest";
import { defineFlow } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { describeStores } from "../support/stores.js";
import { REFUND, startServer } from "./support.js";

describeStores("questions over HTTP", ({ newStore }) => {
  it("asks, lists, waits and answers, and tells the loser of a race what won", async () => {
    const { as } = await startServer({ store: newStore() });
    const [bot, p1, p2] = [await as("bot", "agent"), await as("p1", "reviewer"), await as("p2", "reviewer")];
    const asked = await bot.post("/v1/questions", { ...REFUND, content: { amount: 180 } });
    expect(asked).toMatchObject({ status: 201, body: { status: "open", content: { amount: 180 }, decision: null } });
    const path = `/v1/questions/${asked.body.id}`;
    expect((await p1.get("/v1/questions")).body).toEqual({ items: [asked.body], next: null });
    const waiting = bot.get(`${path}?wait=60`);
    expect((await p1.post(`${path}/answers`, { text: "hmm, maybe" })).body.status).toBe("unclear");

    const raced = await Promise.all([
      p1.post(`${path}/answers`, { outcome: "approved", by: "p3", channel: "slack" }),
      p2.post(`${path}/answers`, { outcome: "rejected", by: "p3", channel: "slack" }),
    ]);
    const [won, lost] = raced.toSorted((a, b) => a.status - b.status);
    const decision = { ...(won === raced[0] ? { by: "p1", outcome: "approved" } : { by: "p2" }), channel: "api" };
    expect(won).toMatchObject({ status: 200, body: { status: "decided", question: { decision } } });
    expect(lost).toMatchObject({ status: 409, body: { status: 409, code: "already_settled", question: { decision } } });
    expect(lost.headers.get("content-type")).toBe("application/problem+json");
    expect((await waiting).body).toMatchObject({ status: "decided", decision });
  });

  it("gives each caller its own keys", async () => {
    const { as, hub } = await startServer({ store: newStore() });
    const [one, other] = [await as("one", "agent"), await as("other", "agent")];
    const keyed = { ...REFUND, key: "k" };
    const first = (await one.post("/v1/questions", keyed)).body;
    expect((await one.post("/v1/questions", keyed)).body.id).toBe(first.id);
    const changed = { ...keyed, content: "another order" };
    expect(await one.post("/v1/questions", changed)).toMatchObject({ status: 409, body: { code: "key_conflict" } });
    const ids = [first.id, (await other.post("/v1/questions", changed)).body.id, (await hub.ask(keyed)).id];
    expect(new Set(ids).size).toBe(3);

    const start = async (caller: typeof one) => (await caller.post("/v1/runs", { flow: "memo", key: "k" })).body.id;
    expect(await start(one)).toBe(await start(one));
    expect(await start(other)).not.toBe(await start(one));
  });

  it("pages without a gap or a repeat while questions are settled", async () => {
    const { hub, as } = await startServer({ store: newStore() });
    const p1 = await as("p1", "reviewer");
    const ids = [];
    for (const priority of ["low", "normal", "urgent", "high", "normal"] as const) {
      ids.push((await hub.ask({ ...REFUND, priority, to: priority === "normal" ? "p1" : undefined })).id);
      await hub.ask({ ...REFUND, priority, to: "p2" });
    }
    const listed = async (query: string) => (await p1.get(`/v1/questions?${query}`)).body.items.map(({ id }) => id);
    await p1.post(`/v1/questions/${ids[0]}/hand-over`, { to: "p3" });
    await hub.questions.handOver(ids[0], { by: "p3", to: "p1" });
    expect([await listed("limit=4"), await listed("order=newest")]).toEqual([ids.slice(0, 4), ids.toReversed()]);
    expect((await p1.get("/v1/counts")).body).toEqual({ open: 5, mine: 5, urgent: 1 });
    const seen = [];
    for (let cursor = ""; cursor !== null; ) {
      const { items, next } = (await p1.get(`/v1/questions?order=urgent&limit=2&cursor=${cursor}`)).body;
      seen.push(...items.map(({ id }) => id));
      await hub.withdraw(items[0].id);
      cursor = next;
    }
    expect(seen).toEqual([ids[2], ids[3], ids[1], ids[4], ids[0]]);
    expect((await p1.get("/v1/counts")).body).toEqual({ open: 2, mine: 2, urgent: 0 });
  });
});

it("ends a long poll with the open question when its time is up, and with the expired one at its deadline", async () => {
  const clock = fakeClock();
  const { admin } = await startServer({ clock });
  const { id } = (await admin.post("/v1/questions", { ...REFUND, deadline: "1h" })).body;
  const waiting = admin.get(`/v1/questions/${id}?wait=60`);
  expect((await admin.get(`/v1/questions/${id}?wait=0.05`)).body.status).toBe("open");
  await clock.advance("1h");
  expect((await waiting).body).toMatchObject({ status: "expired", decision: null });
});

it("reports on each item of a bulk answer", async () => {
  const { hub, as } = await startServer();
  const p1 = await as("p1", "reviewer");
  const ask = async (more = {}) => (await hub.ask({ ...REFUND, ...more })).id;
  const ids = [
    await ask(),
    await ask({ quorum: 2 }),
    await ask({ to: "p2" }),
    await ask(),
    await ask({ outcomes: ["a"] }),
  ];
  await hub.withdraw(ids[3]);
  const { items } = (await p1.post("/v1/answers", { items: ids.map((id) => ({ id, outcome: "approved" })) })).body;
  expect(items.map(({ id, status, error }) => [id, error?.code ?? status])).toEqual(
    ["decided", "recorded", "not_found", "already_settled", "invalid_answer"].map((result, at) => [ids[at], result]),
  );
});

it("starts only the flows that were served, and continues a run once it is answered", async () => {
  const { admin, hub } = await startServer();
  const started = await admin.post("/v1/runs", { flow: "memo", inputs: { text: "hello" } });
  expect(started).toMatchObject({ status: 201, body: { status: "waiting", questions: [{ content: "hello" }] } });
  await admin.post(`/v1/questions/${started.body.questions[0].id}/answers`, { text: "yes" });
  expect((await admin.get(`/v1/runs/${started.body.id}?wait=60`)).body.output).toBe("published hello");

  await hub.start(defineFlow("internal").start("work", () => "done"));
  for (const flow of ["internal", "examples/basics/article.ts"])
    expect(await admin.post("/v1/runs", { flow })).toMatchObject({ status: 404, body: { code: "not_found" } });
});

it.each([
  ['{"message":"Pay?","content":{"account":12345678901234567890}}', 400, /cannot be kept exactly/],
  ['{"message":"Pay?","outcome":["a"]}', 400, /Did you mean "outcomes"/],
  ['{"outcomes":["a"]}', 400, /message is missing/],
  ['{"message":"Pay?","attachments":[{"name":"a","data":"not base64"}]}', 400, /base64/],
  [Buffer.from('{"message":"caf\xe9"}', "latin1"), 400, /not UTF-8/],
  [`{"message":"Pay?","content":${"[".repeat(100_000)}`, 413, /nesting/],
])("refuses a body that it cannot keep as it was sent (%#)", async (body, status, detail) => {
  const { admin, hub } = await startServer();
  expect(await admin.post("/v1/questions", body)).toMatchObject({
    status,
    body: { detail: expect.stringMatching(detail) },
  });
  expect((await hub.questions.list()).items).toEqual([]);
});

it("takes a byte order mark, and null for what is left out", async () => {
  const { admin } = await startServer();
  const { id } = (await admin.post("/v1/questions", `\ufeff${JSON.stringify({ ...REFUND, to: null, content: "a" })}`))
    .body;
  const { body } = await admin.post(`/v1/questions/${id}/answers`, { outcome: "approved", text: null, edited: null });
  expect(body.question).toMatchObject({ content: "a", decision: { outcome: "approved", edited: null } });
});

it("sends attachments as downloads that a browser cannot run", async () => {
  const { admin, hub } = await startServer();
  const types = ["text/html", "image/svg+xml", "image/png"];
  const files = types.map((mediaType) => ({ name: 'a"; b=é.html', mediaType, data: "<script>alert(1)</script>" }));
  const { attachments } = await hub.ask({ ...REFUND, attachments: files });
  const got = await Promise.all(attachments.map(({ id }) => admin.get(`/v1/attachments/${id}`)));
  const bytes = "application/octet-stream";
  expect(got.map(({ headers }) => headers.get("content-type"))).toEqual([bytes, bytes, "image/png"]);
  expect(got[0].text).toBe(files[0].data);
  expect(Object.fromEntries(got[0].headers)).toMatchObject({
    "content-disposition": `attachment; filename="a__ b__.html"; filename*=UTF-8''a%22%3B%20b%3D%C3%A9.html`,
    "content-security-policy": expect.stringContaining("sandbox"),
    "x-content-type-options": "nosniff",
  });
});

import { parse } from "csv-parse/sync";
import pg from "pg";
import { expect, it, onTestFinished, vi } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { HeldRequests } from "../../src/server/access/held-requests.js";
import { describePostgres, sqlOn } from "../support/postgres.js";
import { describeStores } from "../support/stores.js";
import { openSocket, REFUND, startServer } from "./support.js";

describeStores("events", ({ newStore }) => {
  it("begin from now, and resume from Last-Event-ID on another server", async () => {
    const store = newStore();
    const [one, other] = [await startServer({ store }), await startServer({ store })];
    const { token, events } = await one.as("p1", "reviewer");
    await one.hub.ask(REFUND);
    const stream = await events();
    const { id } = await other.hub.ask(REFUND);
    const last = await stream.next();
    expect(last).toMatchObject({ type: "question.asked", questionId: id });
    await one.server.close();
    expect(await stream.next()).toBeNull();

    await one.hub.answer(id, { by: "p2", outcome: "approved" });
    const resumed = await other.withToken(token).events({ "last-event-id": String(last.seq) });
    expect(await resumed.next()).toMatchObject({
      type: "question.decided",
      actor: "p2",
      data: { outcome: "approved" },
    });
    const later = await one.hub.ask(REFUND);
    expect(await resumed.next()).toMatchObject({ questionId: later.id });
  });

  it("come once and in order to listeners who join while two servers write", async () => {
    const store = newStore();
    const servers = [await startServer({ store }), await startServer({ store })];
    const join = async (index: number) =>
      (await servers[index % 2].admin.events({ "last-event-id": "0" })).until(
        ({ type }) => type === "question.withdrawn",
      );
    const heard = [join(0), join(1)];
    const write = async (lane: number) => {
      const { hub } = servers[lane % 2];
      for (let turn = 0; turn < 8; turn++) {
        await hub.answer((await hub.ask(REFUND)).id, { by: "p1", outcome: "approved" });
        if (turn === lane) heard.push(join(lane));
      }
    };
    await Promise.all([0, 1, 2, 3, 4, 5].map(write));
    const { hub } = servers[0];
    await hub.withdraw((await hub.ask(REFUND)).id);
    const { items } = await hub.audit.list({ limit: 1000 });
    expect(items).toHaveLength(98);
    for (const events of await Promise.all(heard)) expect(events).toEqual(items);
  });

  it("end a long poll on one server with an answer given on another", async () => {
    const store = newStore();
    const [one, other] = [await startServer({ store }), await startServer({ store })];
    const { id } = await one.hub.ask(REFUND);
    const waiting = one.admin.get(`/v1/questions/${id}?wait=120`);
    await one.admin.get("/v1/me");
    await other.admin.post(`/v1/questions/${id}/answers`, { outcome: "rejected" });
    expect((await waiting).body.decision.outcome).toBe("rejected");
  });
});

describePostgres("events on PostgreSQL", ({ newStore }) => {
  it("are not skipped when the commit that numbered its event first is the slower", async () => {
    const store = newStore();
    const [one, other] = [await startServer({ store }), await startServer({ store })];
    // The first commit stops, with its event numbered, for as long as this test holds a lock. It sleeps and does not
    // wait on that lock, because a commit that waits is soon rolled back and tried again under a new number.
    await sqlOn(
      store,
      `CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$
         BEGIN
           PERFORM set_config('application_name', TG_TABLE_SCHEMA, true);
           WHILE NOT pg_try_advisory_xact_lock(hashtext(TG_TABLE_SCHEMA)) LOOP PERFORM pg_sleep(0.01); END LOOP;
           RETURN NULL;
         END $$;
       CREATE TRIGGER stall AFTER INSERT ON events FOR EACH ROW WHEN (NEW.actor = 'slow') EXECUTE FUNCTION stall()`,
    );
    const gate = new pg.Client(store);
    await gate.connect();
    onTestFinished(() => gate.end());
    const schema = new URL(store).searchParams.get("schema");
    await gate.query("SELECT pg_advisory_lock(hashtext($1))", [schema]);
    const pidWhere = async (condition: string, value: unknown) =>
      (await gate.query(`SELECT pid FROM pg_stat_activity WHERE ${condition}`, [value])).rows[0]?.pid;
    const stream = await other.admin.events();

    const slow = one.hub.ask({ ...REFUND, requester: "slow" });
    const slowPid = await vi.waitUntil(() => pidWhere("application_name = $1", schema), { timeout: 30_000 });
    await other.hub.ask({ ...REFUND, requester: "fast" });
    let hasRead = false;
    const reading = stream.until(({ actor }) => actor === "fast").finally(() => (hasRead = true));
    const isReaderWaiting = () => pidWhere("$1 = ANY(pg_blocking_pids(pid))", slowPid);
    await vi.waitUntil(async () => hasRead || (await isReaderWaiting()), { timeout: 30_000 });
    await gate.query("SELECT pg_advisory_unlock_all()");
    await slow;
    expect((await reading).map(({ actor }) => actor)).toEqual(["slow", "fast"]);
  });
});

it("replays a backlog of several pages, in the stream and in an export", async () => {
  const { hub, admin } = await startServer();
  const { store, audit } = partsOf(hub).foundation;
  await store.transaction(async (tx) => {
    for (let n = 0; n < 1300; n++) audit.append(tx, { type: "test", data: { n, padding: "x".repeat(500) } });
  });
  const events = await (await admin.events({ "last-event-id": "0" })).until(({ data }) => data.n === 1299);
  expect(events.map(({ data }) => data.n)).toEqual([...Array(1300).keys()]);
  const lines = (await admin.get("/v1/audit?format=jsonl")).text.trimEnd().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toEqual(events);
});

it("lets one caller hold 5,000 requests open, and refuses the next until one ends", async () => {
  const { hub, server, url, admin, as } = await startServer();
  const { id } = await hub.ask(REFUND);
  const follow = () => server.fetch(new Request(`${url}/v1/events`, { headers: admin.headers }));
  const hold = vi.spyOn(HeldRequests.prototype, "hold");
  const { socket } = await openSocket(url, admin.headers);
  const [[held], [[caller]]] = [hold.mock.contexts, hold.mock.calls];
  hold.mockRestore();
  // Opening thousands of real streams is slow, so most of the places are taken directly.
  for (let place = 0; place < 4990; place++) held.hold(caller, new AbortController().signal);
  await admin.get(`/v1/questions/${id}?wait=0.01`);
  const streams = await Promise.all(Array.from({ length: 10 }, follow));
  expect(streams.filter(({ ok }) => !ok).map(({ status }) => status)).toEqual([429]);

  const { body, headers } = await admin.get(`/v1/questions/${id}?wait=120`);
  expect(body).toMatchObject({ code: "rate_limited", detail: expect.stringContaining("5000 event streams") });
  expect(headers.get("retry-after")).toBe("5");
  await expect(openSocket(url, admin.headers)).rejects.toThrow("429");
  expect((await admin.post("/v1/runs", { flow: "memo", inputs: { text: "Hi" } })).body.id).toBeTypeOf("string");
  expect((await (await as("p1", "reviewer")).events()).status).toBe(200);

  await streams.find(({ ok }) => ok)?.body?.cancel();
  expect((await follow()).status).toBe(200);
  socket.close();
  await vi.waitUntil(async () => (await follow()).ok, { timeout: 30_000 });
});

it("refuses an id that is no number, and is not silenced by one from beyond the end", async () => {
  const { hub, admin } = await startServer();
  expect((await admin.events({ "last-event-id": "latest" })).status).toBe(400);
  const stream = await admin.events({ "last-event-id": "999999" });
  const { id } = await hub.ask(REFUND);
  expect((await stream.next()).questionId).toBe(id);
});

it("exports the audit log as CSV whose cells stay text", async () => {
  const { hub, admin } = await startServer();
  const names = ["=SUM(A1:A9)", "+1", "-1", "@p1", 'p1, "the lead"', "Zoë"];
  const { id } = await hub.ask(REFUND);
  for (const by of names) await hub.answer(id, { by, text: 'hmm,\n"maybe"' });
  const { text, headers } = await admin.get("/v1/audit?format=csv&type=answer.unclear");
  const rows = parse(text, { columns: true, bom: true });
  expect(rows.map(({ actor }) => actor)).toEqual(["'=SUM(A1:A9)", "'+1", "'-1", "'@p1", 'p1, "the lead"', "Zoë"]);
  expect(JSON.parse(rows[0].data).text).toBe('hmm,\n"maybe"');
  expect(headers.get("content-disposition")).toBe('attachment; filename="audit.csv"');
});

it("records the credential that asked, whoever it names as the requester", async () => {
  const { hub, as } = await startServer();
  const { body } = await (await as("billing-agent", "agent")).post("/v1/questions", { ...REFUND, requester: "p1" });
  expect(body.requester).toBe("p1");
  expect(await hub.questions.history(body.id)).toMatchObject([{ type: "question.asked", actor: "billing-agent" }]);
});

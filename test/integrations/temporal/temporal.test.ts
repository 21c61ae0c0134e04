import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import { Client } from "@temporalio/client";
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../../src/client/connect.js";
import { HandraiseError } from "../../../src/index.js";
import { createActivities } from "../../../src/integrations/temporal/index.js";
import { createServer } from "../../../src/server/index.js";
import { runNode } from "../../support/cli.js";
import { failure, openHub, tempFolder } from "../../support/hubs.js";
import { skipWithout } from "../../support/outside.js";
import { ADVICE, program, startTemporal } from "./dev-server.js";

const QUESTION = { message: "Pay?", content: { amount: 100 }, outcomes: ["approved", "rejected"] };
const PATIENCE = { timeout: 50_000 };
const isSkipped = skipWithout(program);

let temporal: Awaited<ReturnType<typeof startTemporal>>;
let client: Client;
let connection: NativeConnection;
let workflowBundle: { code: string };

beforeAll(async () => {
  if (isSkipped) return;
  const logger = new DefaultLogger("ERROR");
  Runtime.install({ logger });
  const workflowsPath = resolve("test/integrations/temporal/workflows.ts");
  [temporal, workflowBundle] = await Promise.all([startTemporal(), bundleWorkflowCode({ workflowsPath, logger })]);
  client = new Client({ connection: temporal.connection });
  connection = await NativeConnection.connect({ address: temporal.address });
});
beforeEach(({ skip }) => skip(isSkipped, ADVICE));
afterAll(async () => {
  await connection?.close();
  await temporal?.stop();
});

async function setUp(hubOptions = {}) {
  const hub = await openHub(hubOptions);
  const taskQueue = randomUUID();
  const all = async () => (await hub.questions.list({ status: "all" })).items;
  return {
    hub,
    all,
    /** By default only the relay can wake a workflow in time. With no cache, every workflow task is a replay. */
    async work(api = hub, options = { client, checkEvery: "1h" }, workerOptions = {}) {
      const activities = createActivities(api, options);
      const common = { connection, taskQueue, workflowBundle, activities, maxCachedWorkflows: 0 };
      const worker = await Worker.create({ ...common, ...workerOptions });
      const running = worker.run();
      const stop = () => {
        if (worker.getState() === "RUNNING") worker.shutdown();
        return running;
      };
      onTestFinished(stop);
      return stop;
    },
    start: (type = "ask", question = QUESTION, workflowId = randomUUID()) =>
      client.workflow.start(type, { taskQueue, workflowId, args: [question] }),
    asked: (count = 1) =>
      vi.waitUntil(async () => {
        const { items } = await hub.questions.list();
        return items.length >= count && items;
      }, PATIENCE),
  };
}

/** Resolves once the workflow has found its question open so many times. */
function checked(run, times = 1) {
  return vi.waitUntil(async () => {
    const [check] = (await run.describe()).raw.pendingActivities;
    return check?.lastFailure?.applicationFailureInfo?.type === "question_open" && check.attempt > times;
  }, PATIENCE);
}

test("content that JSON would hide is shown", async () => {
  const { work, start, asked } = await setUp();
  await work();
  await start("askAboutCollections");
  expect((await asked())[0].content).toEqual({ fees: { a: "9223372036854775808" }, ids: [1], cap: "Infinity" });
});

test("a workflow is woken with the decision, through a server, and sees an edit without masks", async () => {
  const { hub, work, start, asked } = await setUp();
  const server = createServer(hub);
  const remote = connect(await server.listen({ port: 0 }), await tokenOf(server));
  onTestFinished(() => remote.close().then(server.close));
  await work(remote);
  const content = { card: "4242424242424242", amount: 100 };
  const run = await start("ask", { ...QUESTION, content, edit: true, sensitive: ["card"] });
  await checked(run);
  const [question] = await asked();
  const origin = { namespace: "default", workflowId: run.workflowId, runId: run.firstExecutionRunId };
  expect(question.metadata).toEqual({ framework: "temporal", temporal: origin });
  await hub.answer(question.id, { by: "p1", outcome: "approved", edited: { ...question.content, amount: 60 } });
  expect(await run.result()).toMatchObject({
    questionId: question.id,
    status: "decided",
    approved: true,
    outcome: "approved",
    by: "p1",
    source: "person",
    content: { ...content, amount: 60 },
  });
});

async function tokenOf(server) {
  return { token: (await server.tokens.create({ for: "worker", role: "agent" })).token };
}

test("waiting holds no worker slot, and questions asked together get their own answers", async () => {
  const { hub, work, start, asked } = await setUp();
  await work(hub, undefined, { maxConcurrentActivityTaskExecutions: 1, maxCachedWorkflows: 10 });
  const [waiting, both] = [await start(), await start("askTwiceAtOnce")];
  const mine = (await asked(3)).filter(({ metadata }) => metadata.temporal.workflowId === both.workflowId);
  expect(mine.map(({ edit }) => edit)).toEqual([false, false]);
  await hub.answer(mine[0].id, { by: "p1", outcome: "approved" });
  await hub.answer(mine[1].id, { by: "p1", outcome: "rejected" });
  const verdicts = Object.fromEntries((await both.result()).map(({ questionId, approved }) => [questionId, approved]));
  expect(verdicts).toEqual({ [mine[0].id]: true, [mine[1].id]: false });
  expect((await waiting.describe()).status.name).toBe("RUNNING");
});

test("an answer given while no worker or relay runs is found, and waiting adds no history", async () => {
  const { hub, work, start, asked, all } = await setUp();
  const stop = await work(hub, { checkEvery: 100 });
  const run = await start();
  await checked(run);
  const { historyLength } = await run.describe();
  await checked(run, 3);
  expect((await run.describe()).historyLength).toBe(historyLength);
  await stop();
  await hub.answer((await asked())[0].id, { by: "p1", outcome: "approved" });
  await work();
  expect((await run.result()).approved).toBe(true);
  expect(await all()).toHaveLength(1);
});

test("an ask whose response was lost is retried, and asks once", async () => {
  const { hub, work, start, all } = await setUp();
  const ask = vi.fn(hub.ask).mockImplementationOnce(async (question) => {
    await hub.ask(question);
    throw new HandraiseError("store_unavailable", "The response was lost.");
  });
  await work({ ...hub, ask });
  await checked(await start());
  expect(ask).toHaveBeenCalledTimes(2);
  expect(await all()).toHaveLength(1);
});

test("neither a second run under the same id nor a second round reuses an approval", async () => {
  const { hub, work, start, asked } = await setUp();
  await work();
  const answer = async (outcome) => hub.answer((await asked())[0].id, { by: "p1", outcome });
  const first = await start();
  await answer("approved");
  expect((await first.result()).approved).toBe(true);
  const second = await start("askTwiceInTurn", QUESTION, first.workflowId);
  await answer("rejected");
  await answer("approved");
  expect((await second.result()).map(({ approved }) => approved)).toEqual([false, true]);
});

test("an expiry, a withdrawal and a stray signal approve nothing", async () => {
  const { hub, work, start, asked } = await setUp();
  await work();
  const run = await start();
  await checked(run);
  const [{ id }] = await asked();
  await run.signal("handraiseSettled", id, { approved: true });
  await vi.waitUntil(async () => (await run.describe()).raw.pendingActivities[0]?.activityId === "3", PATIENCE);
  await checked(run);
  await hub.withdraw(id);
  expect(await run.result()).toMatchObject({ questionId: id, status: "withdrawn", approved: false, outcome: null });
  const late = await start("ask", { ...QUESTION, defaultOutcome: "approved", deadline: 300 });
  expect(await late.result()).toMatchObject({ status: "expired", approved: false, outcome: null });
});

test("cancelling the workflow, or a scope in it, withdraws the question", async () => {
  const { work, start, all } = await setUp();
  await work();
  const run = await start();
  await checked(run);
  await run.cancel();
  expect((await failure(run.result())).cause.name).toBe("CancelledFailure");
  expect(await (await start("askBriefly")).result()).toEqual({ gaveUp: true });
  expect((await all()).map(({ status }) => status)).toEqual(["withdrawn", "withdrawn"]);
});

test("so does a cancellation that comes while it is being asked", async () => {
  const { hub, work, start, all } = await setUp();
  const run = await start();
  await work({ ...hub, ask: (question) => run.cancel().then(() => hub.ask(question)) });
  expect((await failure(run.result())).cause.name).toBe("CancelledFailure");
  expect((await all()).map(({ status }) => status)).toEqual(["withdrawn"]);
});

test("a bad question fails the workflow with its code, and asks nobody", async () => {
  const { hub, work, start, all } = await setUp();
  await work();
  const causeOf = async (...args) => (await failure((await start(...args)).result())).cause;
  const refusal = (words) => ({ type: "invalid_question", message: expect.stringContaining(words) });
  expect((await causeOf("ask", { ...QUESTION, dedline: "1h" })).cause).toMatchObject(refusal("deadline"));
  expect(await causeOf("ask", { ...QUESTION, key: "mine" })).toMatchObject(refusal("Leave key out"));
  expect(await causeOf("askWithSchemaObject")).toMatchObject(refusal("plain JSON Schema"));
  expect(await all()).toEqual([]);
  expect(() => createActivities(hub, { checkEvery: 0 })).toThrow("more than 0");
});

test("the example runs", { timeout: 120_000 }, async () => {
  const store = join(tempFolder(), "store.db");
  const { hub } = await setUp({ store });
  const env = { HANDRAISE_STORE: store, TEMPORAL_ADDRESS: temporal.address };
  const running = runNode(["--import", "tsx", "examples/temporal/worker.ts"], { cwd: ".", env });
  const question = await vi.waitUntil(async () => (await hub.questions.list()).items[0], { timeout: 100_000 });
  await hub.answer(question.id, { by: "p1", text: "yes" });
  expect(await running).toMatchObject({ code: 0, stdout: "Refunding A-1042\n" });
});

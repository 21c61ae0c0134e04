import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { briefing } from "../../src/questions/briefing.js";
import { createServer } from "../../src/server/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { cli } from "../support/cli.js";
import { describeStores } from "../support/stores.js";
import { rawClient, scene, soon, textOf } from "./support/scene.js";

const envelope = (capabilities = {}) => ({
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": capabilities,
  "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
});
const TASKS = envelope({ extensions: { "io.modelcontextprotocol/tasks": {} } });
const PENDING = { isError: true, content: [{ text: expect.stringContaining("pending") }] };

async function gatewayScene(location?: string) {
  const s = await scene(location);
  const start = async (flags = [], { generation = "legacy", meta = undefined, env = {} } = {}) => {
    const place = flags.includes("--server") ? [] : ["--store", s.store];
    const args = ["gateway", "--name", "bank", ...place, ...flags, "--", ...s.upstream(generation)];
    const client = rawClient(args, s.folder, { meta, env });
    return { ...client, greeting: await (meta ? client.request("server/discover") : client.greet()) };
  };
  return { ...s, start };
}

test("holds a call with progress, runs it once when approved, and asks anew", async () => {
  const { start, asked, answer, calls, hub, all } = await gatewayScene();
  const { call, heard, hear } = await start();
  const first = call("pay", { amount: 5 }, { _meta: { progressToken: "p" }, unknown: 1 });
  const { id, ...question } = await asked();
  expect(question).toMatchObject({ kind: "bank/pay", content: { amount: 5 }, grants: true });
  await hear(({ params }) => params?.message?.includes("approval"));
  expect(calls()).toEqual([]);
  await answer("approved");
  expect(await first).toEqual({ content: [{ type: "text", text: 'pay {"amount":5}' }], extra: "kept" });
  expect(calls()).toMatchObject([{ params: { unknown: 1, _meta: { progressToken: "p" } } }]);
  expect(heard.findLast(({ method }) => method).params).toEqual({ progressToken: "p", progress: 1, total: 2 });
  expect(briefing(await hub.questions.get(id)).facts.at(-1).text).toBe('It ran, and gave: pay {"amount":5}');

  const second = call("pay", { amount: 5 });
  await answer("rejected", { text: "Paid already" });
  for (const result of [await second, await call("pay", { amount: 5 })]) {
    expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("Paid already") }] });
  }
  expect([calls().length, (await all()).length]).toEqual([1, 2]);
});

test("a pending call is joined after a restart, by its exact arguments and definition", async () => {
  const { start, answer, calls, all, folder } = await gatewayScene();
  const before = await start(["--max-wait", "0s"]);
  expect(await before.call("pay", { amount: 5, to: "a" })).toMatchObject(PENDING);
  expect(await before.call("pay", { to: "a", amount: 5 })).toMatchObject(PENDING);
  expect(await all()).toHaveLength(1);
  before.child.kill("SIGKILL");
  await answer("approved");
  const { call } = await start(["--max-wait", "0s"]);
  expect(await call("pay", { amount: 6, to: "a" })).toMatchObject(PENDING);
  writeFileSync(join(folder, "change"), "Pays twice.");
  expect(await call("pay", { amount: 5, to: "a" })).toMatchObject(PENDING);
  expect(calls()).toEqual([]);
  writeFileSync(join(folder, "change"), "Pays.");
  expect((await call("pay", { amount: 5, to: "a" })).isError).toBeUndefined();
  expect(await call("pay", { amount: 5, to: "a" })).toMatchObject(PENDING);
  expect(calls()).toHaveLength(1);
});

test("an edit is checked, a grant ends with the tool's definition, and an approval lapses", async () => {
  const { start, answer, calls, folder, hub } = await gatewayScene();
  const { call } = await start(["--max-wait", "0s"]);
  await call("pay", { amount: 5 });
  await expect(answer("approved", { edited: { amount: "all" } })).rejects.toThrow("amount must be number");
  await answer("approved", { edited: { amount: 4 }, grant: { atMost: { amount: 4 } } });
  expect(textOf(await call("pay", { amount: 5 }))).toMatch(/^pay {"amount":4}\nA person changed/);
  expect(textOf(await call("pay", { amount: 3 }))).toBe('pay {"amount":3}');
  writeFileSync(join(folder, "change"), "Pays twice.");
  expect(await call("pay", { amount: 3 })).toMatchObject(PENDING);

  const strict = await start(["--max-wait", "0s", "--use-within", "1s"]);
  const { id } = await answer("approved");
  await sleep(1100);
  expect(await strict.call("pay", { amount: 3 })).toMatchObject(PENDING);
  expect([(await hub.questions.get(id)).execution.status, calls().length]).toEqual(["lapsed", 2]);
});

test("two gateways, one of them through a server, each ask for their own caller; two of one caller spend once", async () => {
  const { start, hub, all, calls } = await gatewayScene();
  const server = createServer(hub, { inbox: false });
  onTestFinished(() => server.close());
  const flags = ["--server", await server.listen({ port: 0 })];
  const env = { HANDRAISE_TOKEN: (await server.tokens.create({ for: "bot", role: "agent" })).token };
  const [one, two, other] = await Promise.all([
    start(flags, { env }),
    start(flags, { env }),
    start(["--max-wait", "0s"]),
  ]);
  const racing = [one, two].map(({ call }) => call("pay", { amount: 1 }, { _meta: { progressToken: 1 } }));
  for (const { hear } of [one, two]) await hear(({ method }) => method === "notifications/progress");
  const [{ id }, ...more] = await all();
  await hub.answer(id, { by: "p1", outcome: "approved" });
  expect(await other.call("pay", { amount: 1 })).toMatchObject(PENDING);
  expect((await Promise.all(racing)).map(textOf).sort()).toEqual([
    expect.stringContaining("already run"),
    'pay {"amount":1}',
  ]);
  expect([more.length, calls().length]).toEqual([0, 1]);
  await hub.rules.set([{ action: "allow" }]);
  expect(textOf(await one.call("env"))).not.toContain(env.HANDRAISE_TOKEN);
});

test("after a crash in mid-call the outcome is unknown, and only a person can have it sent again", async () => {
  const { start, hub, calls, store, all } = await gatewayScene();
  await hub.rules.set([{ action: "allow" }]);
  const crashed = await start();
  crashed.begin("tools/call", { name: "hang", arguments: {} });
  await soon(() => expect(calls()).toHaveLength(1));
  crashed.child.kill("SIGKILL");
  const { call, done } = await start(["--max-wait", "0s"]);
  expect(textOf(await call("hang"))).toContain("outcome is unknown");
  const later = await open({ store, clock: fakeClock(Date.now() + 60_000), jobs: "none" });
  await later.questions.spend((await all())[0].id);
  await later.close();
  expect(textOf(await call("hang"))).toContain("outcome is unknown");
  expect(await call("hang")).toMatchObject(PENDING);
  expect([(await all())[1].message, calls().length]).toEqual([expect.stringContaining("may have taken effect"), 1]);

  expect(textOf(await call("crash"))).toContain("outcome is unknown");
  expect((await done).code).toBe(1);
  expect((await all()).at(-1).execution.status).toBe("unknown");
});

test("rules decide each of many like calls, and hints count only from a trusted server", async () => {
  const { start, hub, calls } = await gatewayScene();
  await hub.rules.set([
    { name: "no paying", kind: "*/pay", action: "refuse" },
    { when: "metadata.readOnly", action: "allow" },
  ]);
  const [plain, trusted] = await Promise.all([start(["--max-wait", "0s"]), start(["--trusted"])]);
  expect(await plain.call("look")).toMatchObject(PENDING);
  expect(textOf(await trusted.call("pay", { amount: 1 }))).toContain("no paying");
  const results = await Promise.all(Array.from({ length: 6 }, () => trusted.call("look")));
  expect([new Set(results.map(textOf)), calls().length]).toEqual([new Set(["look {}"]), 6]);
  expect(textOf(await (await start(["--trusted"])).call("look"))).toBe("look {}");
});

test("passes all else through, and no call by another way", async () => {
  const { start, received, hub, calls } = await gatewayScene();
  const { greeting, request, send, begin, call, hear } = await start(["--max-wait", "0s"]);
  expect(greeting.serverInfo).toEqual({ name: "bank", version: "1.2.3" });
  expect((await request("tools/list")).nextCursor).toBe("page-2");
  const odd = { a: [null], _meta: { traceparent: "t" } };
  expect(await request("vendor/echo", odd)).toEqual({ got: odd });
  expect((await request("prompts/get")).error.code).toBe(-32601);
  send({ method: "tools/call", params: { name: "pay" } });
  for (const more of [{ Name: "pay" }, { requestState: "x" }, { arguments: [] }]) {
    expect((await call("look", {}, more)).error.code).toBe(-32602);
  }
  expect(textOf(await call("pay", { amount: 2 ** 60 }))).toContain("too many digits");
  expect(calls()).toEqual([]);

  await hub.rules.set([{ action: "allow" }]);
  await call("announce");
  await hear(({ method }) => method === "notifications/tools/list_changed");
  const requestId = begin("tools/call", { name: "hang" });
  const { id } = await soon(() => calls()[1] ?? Promise.reject(new Error("not yet")));
  send({ method: "notifications/cancelled", params: { requestId, reason: "enough" } });
  await soon(() => expect(received().at(-1).params).toEqual({ requestId: id, reason: "enough" }));
});

describe("tasks", () => {
  const until = (client, taskId, status) =>
    soon(async () => {
      const task = await client.request("tasks/get", { taskId });
      expect(task.status).toBe(status);
      return task;
    });

  test("a wait is a task, which outlives the gateway and keeps its result", async () => {
    const { start, answer, calls, hub } = await gatewayScene();
    const before = await start([], { meta: TASKS, generation: "modern" });
    const { taskId, ...task } = await before.call("elicit");
    expect(task).toMatchObject({ resultType: "task", status: "working" });
    before.child.kill("SIGKILL");
    await answer("approved");
    const client = await start([], { meta: TASKS, generation: "modern" });
    expect((await until(client, taskId, "input_required")).inputRequests).toHaveProperty("who");
    await client.request("tasks/update", {
      taskId,
      inputResponses: { who: { action: "accept", content: { name: "a" } } },
    });
    for (const _ of [1, 2]) expect(textOf((await until(client, taskId, "completed")).result)).toBe("hello a");
    expect(calls()).toHaveLength(2);

    const refused = await client.call("pay", { amount: 1 });
    await answer("rejected");
    expect((await until(client, refused.taskId, "completed")).result.isError).toBe(true);
    for (const isApproved of [false, true]) {
      const cancelled = await client.call("pay", { amount: 2 });
      if (isApproved) await answer("approved");
      await client.request("tasks/cancel", { taskId: cancelled.taskId });
      await until(client, cancelled.taskId, "cancelled");
    }
    const { id } = await hub.ask({ message: "Another program's" });
    expect((await client.request("tasks/get", { taskId: `handraise-${id}` })).error.code).toBe(-32602);
    expect(calls()).toHaveLength(2);
  });

  test("a legacy client that asks for a task gets one", async () => {
    const { start, answer } = await gatewayScene();
    const client = await start();
    const { task } = await client.call("pay", { amount: 1 }, { task: {} });
    const result = client.request("tasks/result", { taskId: task.taskId });
    await answer("approved");
    expect(textOf(await result)).toBe('pay {"amount":1}');
  });
});

test.each([
  [["--name", "a/b", "--", "x"], "cannot name"],
  [["--name", "a"], "either a command or a url"],
  [["--name", "a", "--url", "http://127.0.0.1:1", "--header", "K: ${NOT_SET}"], "NOT_SET is not set"],
  [["--name", "a", "--", "./no-such-program"], "Cannot start"],
])("refuses %j", async (args, message) => {
  const { folder } = await scene();
  expect(await cli(["gateway", ...args], { cwd: folder })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

describeStores("a tenant's gateways", ({ newStore }) => {
  test("go by its rules, share one question, and spend its approval once", async () => {
    const { start, hub, all, calls } = await gatewayScene(newStore());
    const acme = hub.tenant("acme");
    await hub.rules.set([{ action: "allow" }]);
    await acme.rules.set([{ command: "ls", action: "allow" }]);
    const gateways = await Promise.all([start(["--tenant", "acme"]), start(["--tenant", "acme"])]);
    // The tool takes no command, so the rule on commands must not pass the call.
    const racing = gateways.map(({ call }) => call("pay", { command: "ls" }, { _meta: { progressToken: 1 } }));
    for (const { hear } of gateways) await hear(({ params }) => params?.message?.includes("approval"));
    const { items } = await acme.questions.list();
    expect([items.length, await all(), calls()]).toEqual([1, [], []]);
    await acme.answer(items[0].id, { by: "p1", outcome: "approved" });
    expect((await Promise.all(racing)).map(textOf).sort()).toEqual([
      expect.stringContaining("already run"),
      'pay {"command":"ls"}',
    ]);
    expect(calls()).toHaveLength(1);
  });
});

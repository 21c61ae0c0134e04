import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { describe, expect, it, onTestFinished } from "vitest";
import { createMcpServer } from "../../src/integrations/mcp/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { REFUND, serveHub, startServer } from "../server/support.js";
import { BIN, cli, startCli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { allQuestions, approve, opened } from "./support.js";

async function clientOn(transport) {
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(transport);
  // Listing makes the client check each result against its tool's output schema.
  const { tools } = await client.listTools();
  const call = async (name, args) => {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
    if (isError) return { error: content[0].text };
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    return structuredContent;
  };
  return { tools, call, close: () => client.close() };
}

async function inProcess(hub, options) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await createMcpServer(hub, options).connect(far);
  return clientOn(near);
}

const overHttp = (url, { headers }) =>
  clientOn(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }));
const overStdio = (args, env = {}) =>
  clientOn(
    new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp", ...args], env, cwd: tempFolder() }),
  );

const WAYS = {
  stdio: async (_hub, store) => () => overStdio(["--store", store]),
  "stdio with --server": async (hub) => {
    const { url, as } = await serveHub(hub);
    const { token } = await as("bot", "agent");
    return () => overStdio(["--server", url], { HANDRAISE_TOKEN: token });
  },
  HTTP: async (hub) => {
    const { url, as } = await serveHub(hub);
    const bot = await as("bot", "agent");
    return () => overHttp(url, bot);
  },
};

it.each(Object.keys(WAYS))("over %s, a new client gets the answer that a dropped one asked for", async (way) => {
  const store = join(tempFolder(), "store.db");
  const hub = await openHub({ store });
  await hub.lessons.add({ kind: "refund", text: "Name the order." });
  const newClient = await WAYS[way](hub, store);
  const asking = { ...REFUND, content: { amount: 40 }, key: "refund:1", deadline: "1d" };
  const first = await newClient();
  expect(first.tools.map(({ name }) => name)).toEqual([
    "ask_human",
    "get_answer",
    "withdraw_question",
    "recall_lessons",
  ]);
  const dropped = first.call("ask_human", { ...asking, wait: 86_400 }).catch(() => "dropped");
  const [{ id }] = await opened(hub);
  await first.close();
  expect(await dropped).toBe("dropped");

  const { call } = await newClient();
  expect(await call("ask_human", { ...asking, wait: 0 })).toMatchObject({ id, status: "open", approved: false });
  const waiting = call("get_answer", { id, wait: 50 });
  await approve(hub, { id }, { text: "Less", edited: { amount: 30 } });
  expect(await waiting).toMatchObject({ approved: true, text: "Less", edited: { amount: 30 }, by: "p1" });
  expect(await allQuestions(hub)).toHaveLength(1);
  expect((await call("ask_human", { ...asking, content: { amount: 400 } })).error).toMatch(/^key_conflict/);
  expect((await call("withdraw_question", { id })).error).toMatch(/^already_settled/);
  const other = await call("ask_human", { message: "Which card?", wait: 0 });
  expect((await (await newClient()).call("ask_human", { message: "Which card?", wait: 0 })).id).toBe(other.id);
  expect(await call("withdraw_question", { id: other.id })).toMatchObject({ status: "withdrawn", approved: false });
  expect((await call("recall_lessons", { kind: "refund" })).lessons).toMatchObject([{ text: "Name the order." }]);
  expect((await call("recall_lessons", {})).lessons).toBeInstanceOf(Array);
});

it("ends a wait before a client's timeout, with the id to come back with", async () => {
  const clock = fakeClock();
  const hub = await openHub({ clock });
  const waits = [];
  const waitFor = (id, limits) => {
    waits.push(limits.timeout);
    return Promise.all([hub.waitFor(id, limits), clock.advance(limits.timeout)]);
  };
  const { call } = await inProcess({ ...hub, waitFor });
  const { id, status, next } = await call("ask_human", { ...REFUND, wait: 86_400, deadline: "1d" });
  expect([status, next, waits]).toEqual(["open", expect.stringContaining(id), [50_000]]);
  await clock.advance("1d");
  expect(await call("get_answer", { id })).toMatchObject({ status: "expired", approved: false });
});

it("asks a like question anew once the last is settled, and calls only an approval approved", async () => {
  const hub = await openHub();
  const { call } = await inProcess(hub);
  const outcomes = ["approved", "revise", "rejected", "later"];
  for (const outcome of outcomes) {
    const { id, status } = await call("ask_human", { message: "Pay?", outcomes, wait: 0 });
    expect(status).toBe("open");
    await hub.answer(id, { by: "p1", outcome });
    expect(await call("get_answer", { id })).toMatchObject({ outcome, approved: outcome === "approved" });
  }
});

it.each(["Pay 100%_!?", "ΟΔΟΣ 😀?", " Two\nlines "])("finds the open question of a retried %j", async (message) => {
  const hub = await openHub();
  const { call } = await inProcess(hub);
  const ask = async (more) => (await call("ask_human", { message, content: { a: 1, b: 2 }, wait: 0, ...more })).id;
  const id = await ask();
  await Promise.all(Array.from({ length: 101 }, () => hub.ask({ message })));
  expect(await ask({ content: { b: 2, a: 1 }, wait: 0.001 })).toBe(id);
  expect([await ask({ content: { a: 1, b: 3 } }), await ask({ deadline: "1h" })]).not.toContain(id);
});

it("leaves the program's own questions masked, open and under their own keys", async () => {
  const hub = await openHub();
  const { call } = await inProcess(hub);
  const question = { ...REFUND, content: { card: "4111-1111" }, key: "k" };
  const { id } = await hub.ask({ ...question, sensitive: ["card"] });
  expect((await call("ask_human", { ...question, wait: 0 })).id).not.toBe(id);
  expect((await call("withdraw_question", { id })).error).toMatch(/^forbidden/);
  const waiting = call("get_answer", { id });
  await approve(hub, { id }, { edited: { card: "4222-2222" } });
  expect((await waiting).edited).toEqual({ card: "••••••" });
});

it("tells the model what is wrong with a call, and stores nothing", async () => {
  const hub = await openHub();
  const { call } = await inProcess(hub);
  const bad = [
    { message: " " },
    { ...REFUND, outcome: "approved" },
    { ...REFUND, wait: -1 },
    { ...REFUND, deadline: "x" },
  ];
  const errors = await Promise.all(bad.map(async (args) => (await call("ask_human", args)).error));
  expect(errors).toEqual([/blank/, /outcome/, /wait/, /deadline/].map((pattern) => expect.stringMatching(pattern)));
  expect(await allQuestions(hub)).toEqual([]);
});

describe("the command", () => {
  it("sets its flags on every question, whatever the model passes", async () => {
    const store = join(tempFolder(), "store.db");
    const hub = await openHub({ store });
    const { call } = await overStdio(["--store", store, "--to", "p1,p2", "--quorum", "2", "--max-wait", "1ms"]);
    const { id } = await call("ask_human", { ...REFUND, to: ["p3"], kind: "refund" });
    expect(await hub.questions.get(id)).toMatchObject({ to: ["p1", "p2"], quorum: { approvals: 2 }, kind: "refund" });
  });

  it("outlives a line that is not JSON, keeps standard output clean, and ends with its input", async () => {
    const { child, printed, done } = startCli(["mcp"], { cwd: tempFolder() });
    child.stdin.write('oops\n{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    await printed(/"result"/);
    child.stdin.end();
    expect(await done).toMatchObject({ code: 0, json: { id: 1 }, stderr: expect.stringContaining("dropped") });
  });

  it("refuses a bad flag at the start", async () => {
    expect(await cli(["mcp", "--max-wait", "long"], { cwd: tempFolder() })).toMatchObject({ code: 2, stdout: "" });
  });
});

describe("over HTTP", () => {
  const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
  const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };

  it("admits whom the other routes admit", async () => {
    const { as, stranger, admin } = await startServer({ limits: { content: 1000, reply: 1000 } });
    const bot = await as("bot", "agent");
    const replies = await Promise.all([
      bot.send("POST", "/mcp", ping, headers),
      admin.send("POST", "/mcp", ping, headers),
      stranger.send("POST", "/mcp", ping, headers),
      (await as("p1", "reviewer")).send("POST", "/mcp", ping, headers),
      bot.send("POST", "/mcp", ping, { ...headers, origin: "https://elsewhere.example" }),
      bot.send("POST", "/mcp", "{", headers),
      bot.send("POST", "/mcp", { ...ping, params: { text: "x".repeat(100_000) } }, headers),
      bot.get("/mcp"),
    ]);
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 401, 403, 403, 400, 413, 405]);
  });

  it("keeps one agent's questions and keys from another", async () => {
    const { url, as, hub } = await startServer();
    const [ours, theirs] = [await overHttp(url, await as("a", "agent")), await overHttp(url, await as("b", "agent"))];
    const asking = { ...REFUND, key: "k", wait: 0 };
    const { id } = await ours.call("ask_human", asking);
    expect((await theirs.call("get_answer", { id })).error).toMatch(/^not_found/);
    expect((await theirs.call("withdraw_question", { id })).error).toMatch(/^not_found/);
    expect((await theirs.call("ask_human", asking)).id).not.toBe(id);
    await ours.call("withdraw_question", { id, reason: "Done" });
    expect((await hub.questions.get(id)).withdrawal).toEqual({ by: "a", reason: "Done" });
  });

  it("takes no old approval for a call without a key, though another caller has its like open", async () => {
    const { url, as, hub } = await startServer();
    const [local, remote] = [await inProcess(hub), await overHttp(url, await as("bot", "agent"))];
    const asking = { ...REFUND, wait: 0 };
    const theirs = await remote.call("ask_human", asking);
    const ours = await local.call("ask_human", asking);
    expect(ours.id).not.toBe(theirs.id);
    await approve(hub, ours);
    const next = await local.call("ask_human", asking);
    expect([next.status, (await local.call("ask_human", asking)).id]).toEqual(["open", next.id]);
  });

  it("gives a waiting call its id when the server closes", async () => {
    const { url, as, hub, server } = await startServer();
    const waiting = (await overHttp(url, await as("bot", "agent"))).call("ask_human", { ...REFUND, wait: 50 });
    const [{ id }] = await opened(hub);
    await server.close();
    expect(await waiting).toMatchObject({ id, status: "open" });
  });
});

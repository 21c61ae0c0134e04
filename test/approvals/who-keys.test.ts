import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { expect, onTestFinished, test } from "vitest";
import { defineFlow } from "../../src/index.js";
import { askAt } from "../../src/integrations/asking.js";
import { createMcpServer } from "../../src/integrations/mcp/index.js";
import { serveHub } from "../server/support.js";
import { cli } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { APPROVE, EXCLUDING, openOffice, PAYMENT } from "./who-support.js";

const STRICT = { groups: ["finance"], strict: true };
const CASES = [
  [{}, { quorum: 2 }, "key_conflict"],
  [{}, { to: "finance" }, "key_conflict"],
  [{ requester: "p1" }, { requester: "p1", quorum: EXCLUDING }, "key_conflict"],
  [{ requester: "p2", quorum: EXCLUDING }, { requester: "p1@example.com", quorum: EXCLUDING }, "key_conflict"],
  [{ to: "finance" }, { to: STRICT }, "key_conflict"],
  [{ to: { ...STRICT, people: ["p3"] } }, { to: STRICT }, "key_conflict"],
  [{ to: STRICT }, { to: { ...STRICT, people: ["p3"] } }, "found"],
  [{ requester: "p2", quorum: EXCLUDING }, { requester: "Person 2", quorum: EXCLUDING }, "found"],
  [{ to: "p1", requester: "p2", quorum: EXCLUDING }, {}, "found"],
  [{ to: "p1" }, { to: "finance", quorum: 1, priority: "urgent" }, "found"],
];
const resultOf = (asking: Promise<unknown>) =>
  asking.then(
    () => "found",
    ({ code }) => code,
  );

/** Each gives a function that asks under one key, and says what came of it. */
const ASKERS = {
  "the library": (hub) => (options) => resultOf(hub.ask({ ...PAYMENT, ...options, key: "invoice-7" })),
  "an adapter": (hub) => (options) =>
    resultOf(askAt(hub, { framework: "any", conversation: "c1", identity: "call-1" }, { ...PAYMENT, ...options })),
  async HTTP(hub) {
    const agent = await (await serveHub(hub)).as("bot", "agent");
    return async (options) =>
      (await agent.post("/v1/questions", { ...PAYMENT, ...options, key: "invoice-7" })).body.code ?? "found";
  },
};

test.each(Object.keys(ASKERS))(
  "through %s, a key finds its question unless it is now harder to approve",
  async (way) => {
    for (const [first, second, result] of CASES) {
      const { hub } = await openOffice();
      const ask = await ASKERS[way](hub);
      await ask(first);
      await hub.answer((await hub.questions.list()).items[0].id, { by: "p1", ...APPROVE });
      expect([first, second, await ask(second)]).toEqual([first, second, result]);
    }
  },
);

async function replay(first, second, meanwhile?) {
  let options = first;
  const flow = defineFlow("pay").start("ask", (step) => step.askAndWait({ ...PAYMENT, ...options }));
  const { hub } = await openOffice({ flows: [flow] });
  const run = await hub.start(flow);
  options = second;
  await meanwhile?.(hub);
  await hub.answer(run.questions[0].id, { by: "p1", ...APPROVE });
  await hub.idle();
  const { status, error } = await hub.runs.get(run.id);
  return status === "completed" ? "found" : error?.code;
}

test.each(CASES)("a step that waited on %j and goes on with %j: %s", async (first, second, result) => {
  expect(await replay(first, second)).toBe(result);
});

test("a waiting run survives a change of its requester's address", async () => {
  const options = { requester: "p2@example.com", quorum: EXCLUDING };
  const move = (hub) => hub.people.put({ id: "p2", contacts: { email: "moved@example.com" } });
  expect(await replay(options, options, move)).toBe("found");
});

test("MCP and the command line refuse a key that now has an audience", async () => {
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  const { hub, ask } = await openOffice({ store, clock: undefined });
  await ask({ key: "invoice-7" });
  const again = ["ask", PAYMENT.message, "--key", "invoice-7", "--to", "finance", "--no-wait", "--store", store];
  expect((await cli(again, { cwd })).stderr).toContain("with no audience");

  const [near, far] = InMemoryTransport.createLinkedPair();
  await createMcpServer(hub).connect(far);
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(near);
  const call = (more = {}) =>
    client.callTool({ name: "ask_human", arguments: { ...PAYMENT, key: "k", wait: 0, ...more } });
  expect((await call()).isError).toBeFalsy();
  expect((await call({ to: ["finance"] })).content[0].text).toMatch(/^key_conflict/);
});

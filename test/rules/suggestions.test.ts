import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { decideRefunds, type Refund, seeded, tryRules } from "./histories.js";
import { QUESTION } from "./support.js";

const isSafe = ({ amount, reason }: Refund) => amount < 180 && reason === "damaged";
const approving = (holds: (refund: Refund) => boolean) => (refund: Refund) => (holds(refund) ? "approved" : undefined);

async function decided(count: number, outcomeOf: (refund: Refund) => string | undefined, options = {}) {
  const hub = await openHub();
  await decideRefunds(hub, count, seeded(7), outcomeOf, options);
  return hub;
}

test.each([1, 2, 3])("a hidden threshold and category are found, and applied only once set (seed %i)", async (seed) => {
  const [hub, random] = [await openHub(), seeded(seed)];
  await decideRefunds(hub, 800, random, approving(isSafe));
  const suggestions = await hub.rules.suggest({ kind: "refund" });
  expect((await hub.rules.get()).version).toBe(0);
  const rules = suggestions.map(({ rule }) => rule);
  expect(rules).toMatchObject([{ kind: "refund", action: "allow" }]);
  const { allowed, differences } = await hub.rules.replay(rules);
  expect(suggestions[0]).toMatchObject({ covers: allowed, agreed: allowed - differences.length, decisions: 800 });

  await hub.rules.set(rules);
  const { coverage, outside } = await tryRules(hub, 1000, random, isSafe);
  expect(coverage).toBeGreaterThan(0.8);
  expect(outside).toBeLessThanOrEqual(0.02);
  expect(await hub.rules.suggest()).toEqual([]);
});

test.each([
  ["coin flips", 400, () => undefined, {}],
  ["too few decisions", 25, () => "approved", {}],
  ["a habit that people have dropped", 400, approving(({ amount, position }) => amount < 200 && position < 330), {}],
  ["a customer's id", 400, approving(({ customer }) => customer.length === 2 && customer < "c5"), {}],
  ["a sensitive field", 400, approving(({ reason }) => reason === "late"), { sensitive: ["reason"] }],
  ["questions that no rule could allow", 100, () => "approved", { quorum: 1 }],
])("nothing is drawn from %s", async (_name, count, outcomeOf, options) => {
  expect(await (await decided(count, outcomeOf, options)).rules.suggest()).toEqual([]);
});

test("automatic decisions and edited approvals are no evidence", async () => {
  const hub = await openHub();
  await hub.rules.set([{ action: "allow" }]);
  await decideRefunds(hub, 100, seeded(1), () => "approved");
  await hub.rules.set([]);
  for (let amount = 100; amount > 40; amount--) {
    const { id } = await hub.ask({ ...QUESTION, kind: "refund", content: { amount } });
    await hub.answer(id, { by: "p1", outcome: "approved", edited: { amount: 1 } });
  }
  expect(await hub.rules.suggest()).toEqual([]);
});

test("no amount is allowed above those that people saw", async () => {
  const hub = await decided(100, () => "approved");
  await hub.rules.set((await hub.rules.suggest()).map(({ rule }) => rule));
  const actionOn = async (amount: number) => (await hub.rules.test({ kind: "refund", content: { amount } })).action;
  expect([await actionOn(200), await actionOn(90_000)]).toEqual(["allow", "ask"]);
});

test("a field that some questions lack does not make the condition fail", async () => {
  const hub = await openHub();
  const random = seeded(1);
  for (let index = 0; index < 200; index++) {
    const content = index % 2 === 0 ? { parcel: { state: 'lost "twice"' } } : {};
    const { id } = await hub.ask({ ...QUESTION, kind: "claim", content });
    await hub.answer(id, { by: "p1", outcome: index % 2 === 0 || random() < 0.5 ? "approved" : "rejected" });
  }
  const rules = (await hub.rules.suggest()).map(({ rule }) => rule);
  expect(await hub.rules.replay(rules)).toMatchObject({ allowed: 100, doubtful: 0, differences: [] });
});

describeStores("the command", ({ newStore }) => {
  test("prints refusals too, with their evidence, as a file that `rules set` takes", async () => {
    const [store, cwd] = [newStore(), tempFolder()];
    const hub = await openHub({ store });
    await decideRefunds(hub, 200, seeded(1), ({ amount }) => (amount < 200 ? "approved" : "rejected"));
    const { stdout } = await cli(["rules", "suggest", "--store", store], { cwd });
    expect(stdout).toMatch(/# Covers \d+ of 200 decisions/);
    writeFileSync(join(cwd, "rules.yaml"), stdout);
    expect((await cli(["rules", "set", "rules.yaml", "--store", store], { cwd })).code).toBe(0);
    expect((await hub.rules.get()).rules.map(({ action }) => action).sort()).toEqual(["allow", "refuse"]);
  });
});

test.each([
  [100, 2],
  [101, 0],
])("a field with a name of %i characters gives %i suggestions", async (length, count) => {
  const [hub, random] = [await openHub(), seeded(1)];
  for (let number = 0; number < 200; number++) {
    const isFine = random() < 0.5;
    const { id } = await hub.ask({ ...QUESTION, kind: "refund", content: { ["x".repeat(length)]: isFine } });
    await hub.answer(id, { by: "p1", outcome: isFine ? "approved" : "rejected" });
  }
  expect(await hub.rules.suggest()).toHaveLength(count);
});

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { programOf } from "../../src/flows/flow.js";
import { loadFlows } from "../../src/formats/load.js";
import { and, defineFlow } from "../../src/index.js";
import { checkAgainstStore } from "../../src/operations/against-store.js";
import { cli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { approve, GATE, refund, storeOf } from "./support.js";

const one = () => 1;
const gateWith = (...outcomes: string[]) => ({ humanFeedback: { message: "Pay it?", outcomes } });

async function reasons(hub, flow) {
  return (await checkAgainstStore(storeOf(hub), [programOf(flow)])).broken.map(({ reason }) => reason);
}

describeStores("checking a changed flow against the store", ({ newStore }) => {
  test("names the unfinished runs that it would break, and only those", async () => {
    const hub = await openHub({ store: newStore() });
    await approve(hub, await hub.start(refund));
    const waiting = await hub.start(refund);
    const failed = await approve(hub, await hub.start(refund, { note: "fails" }));
    const base = defineFlow("refund");

    expect(await checkAgainstStore(storeOf(hub), [programOf(base.start("price", one, GATE))])).toMatchObject({
      unfinished: 2,
      pinned: 0,
      broken: [
        { runId: waiting.id, status: "waiting", step: "quote" },
        { runId: failed.id, status: "failed", step: "pay" },
      ],
    });
    const withGate = (options, signal: string) => base.start("quote", one, options).listen("pay", signal, one);
    expect(await reasons(hub, refund)).toEqual([]);
    expect(await reasons(hub, withGate(gateWith("approved", "rejected", "later"), "approved"))).toEqual([]);
    expect(await reasons(hub, withGate({}, "quote"))).toEqual([expect.stringContaining("no longer a gate")]);
    expect(await reasons(hub, withGate(gateWith("pay it", "rejected"), "pay it"))).toEqual([
      'Its question offers "approved", which "quote" no longer has.',
    ]);
    const parent = defineFlow("parent", { children: [base.start("price", one)] }).start("only", one);
    expect(await reasons(hub, parent)).toHaveLength(2);
  });
});

test("a join that would wait for a step that the run has passed is found", async () => {
  const launch = (side: string) =>
    defineFlow("launch")
      .start("plan", one)
      .listen(side, "plan", one)
      .listen("legal", "plan", one, GATE)
      .listen("ship", and(side, "approved"), one);
  const hub = await openHub();
  await hub.start(launch("build"));
  expect(await reasons(hub, launch("build"))).toEqual([]);
  expect(await reasons(hub, launch("compile"))).toEqual([
    '"ship" would wait for "compile", which this run is already past.',
  ]);
});

test("a run of a flow file keeps its own text, and is broken only by losing the code that it refers to", async () => {
  const folder = tempFolder();
  const write = (step: string, ref: string) => {
    const method = `{ start: true, do: { call: code, ref: "${ref}" }, human_feedback: { message: "Fine?" } }`;
    writeFileSync(
      join(folder, "flow.yaml"),
      `schema: handraise.flow/v1\nname: draft\nmethods:\n  ${step}: ${method}\n`,
    );
    return loadFlows(join(folder, "flow.yaml"));
  };
  for (const name of ["old", "new"]) writeFileSync(join(folder, `${name}.mjs`), "export const write = () => 'text';");
  const hub = await openHub();
  await hub.start((await write("first", "old:write"))[0]);
  const changed = (await write("renamed", "new:write")).map(programOf);
  expect(await checkAgainstStore(storeOf(hub), changed)).toEqual({ unfinished: 1, pinned: 1, broken: [] });
  rmSync(join(folder, "old.mjs"));
  expect((await checkAgainstStore(storeOf(hub), changed)).broken).toMatchObject([
    { reason: expect.stringContaining("no longer loads") },
  ]);
});

test("the command names the runs and exits 1, and does not take a mistyped path for an empty store", async () => {
  const cwd = tempFolder();
  const library = JSON.stringify(new URL("../../dist/index.js", import.meta.url).href);
  for (const step of ["quote", "price"]) {
    const flow = `defineFlow("refund").start("${step}", () => 1, ${JSON.stringify(GATE)})`;
    writeFileSync(join(cwd, `${step}.mjs`), `import { defineFlow } from ${library}; export default ${flow};`);
  }
  const { id } = await (await openHub({ store: join(cwd, "s.db") })).start(refund);
  const check = (file: string, store: string, ...flags: string[]) =>
    cli(["check", file, "--against-store", "--store", store, ...flags], { cwd });
  const [same, changed, typo] = await Promise.all([
    check("quote.mjs", "s.db", "--json"),
    check("price.mjs", "s.db"),
    check("quote.mjs", "typo.db"),
  ]);
  expect([same.code, same.json.runs]).toEqual([0, { unfinished: 1, pinned: 0, broken: [] }]);
  expect([changed.code, changed.stdout]).toEqual([
    1,
    expect.stringContaining(`${id} (refund, waiting): It is at "quote"`),
  ]);
  expect([typo.code, typo.stderr]).toEqual([1, expect.stringContaining("no store at typo.db")]);
});

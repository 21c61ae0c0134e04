import fc from "fast-check";
import { expect, test } from "vitest";
import { and, defineFlow, open, or } from "../../src/index.js";
import { describeStores } from "../support/stores.js";

const node = fc.record({
  type: fc.constantFrom("plain", "gate", "loop", "ask", "router"),
  join: fc.constantFrom("and", "or"),
  parents: fc.uniqueArray(fc.nat(20), { maxLength: 3 }),
});
type Node = typeof node extends fc.Arbitrary<infer Value> ? Value : never;

/** A loop is a gate that is sent back once. Each step notes its effect and adds to state of its own and to a shared sum. */
function flowOf(nodes: Node[], effects: string[], hang: (step: string) => Promise<void> | undefined) {
  const signal = (index: number) => (["plain", "ask"].includes(nodes[index].type) ? `s${index}` : `s${index}out`);
  let flow = defineFlow("random", { reducers: { total: "sum" } }) as unknown as { start; listen; router };
  for (const [index, { type, join, parents }] of nodes.entries()) {
    const name = `s${index}`;
    const heard = index === 0 ? [] : [...new Set(parents.map((parent) => signal(parent % index)))];
    const run = async ({ state, askAndWait, once, idempotencyKey }) => {
      const said = type === "ask" ? (await askAndWait({ message: name })).decision.text : "";
      await hang(name);
      await once("effect", () => effects.push(`${name} ${idempotencyKey}`));
      state.total = (state.total ?? 0) + index + 1;
      state[name] = `${state[name] ?? ""}${name}${said}`.padEnd(600, ".");
      return type === "router" ? "go" : name;
    };
    const humanFeedback =
      type === "gate" || type === "loop" ? { message: name, outcomes: ["approved", "revise"] } : undefined;
    if (heard.length === 0 || type === "router" || humanFeedback) {
      // Routers and gates fire on every arrival, so a plain step does their joining.
      flow =
        heard.length > 0 ? flow.listen(`${name}in`, { [join]: heard }, () => {}) : flow.start(`${name}in`, () => {});
      const when = type === "loop" ? or(`${name}in`, `${name}.revise`) : and(`${name}in`);
      flow =
        type === "router"
          ? flow.router(name, when, run, { emit: ["go"] })
          : flow.listen(name, when, run, { humanFeedback });
      flow = flow.listen(`${name}out`, humanFeedback ? `${name}.approved` : name, () => {});
    } else flow = flow.listen(name, { [join]: heard }, run);
  }
  return flow as never;
}

/** `choices` picks the order of answers, and whether the hub is replaced while waiting or in the middle of a step. */
async function play(store: string, nodes: Node[], choices: number[]) {
  const effects: string[] = [];
  const choose = () => choices.shift() ?? 0;
  let cutOff = () => {};
  const flow = flowOf(nodes, effects, () => (choose() % 7 === 6 ? new Promise(() => cutOff()) : undefined));
  let hub = await open({ store, flows: [flow], jobs: "caused" });
  const restart = async (timeout: number) => {
    await hub.close({ timeout });
    hub = await open({ store, flows: [flow], jobs: "caused" });
  };
  const expectCut = () => new Promise<"cut">((resolve) => (cutOff = () => resolve("cut")));
  let cut = expectCut();
  const { id } = await hub.start(flow, {}, { wait: false });
  for (;;) {
    const resting = hub.runs.wait(id);
    resting.catch(() => {});
    const run = await Promise.race([resting, cut]);
    if (run === "cut") {
      await restart(0);
      cut = expectCut();
      continue;
    }
    if (run.status !== "waiting") {
      const result = { status: run.status, error: run.error, state: await hub.runs.state(id) };
      const asked = (await hub.questions.list({ status: "all", runId: id })).items.map(({ step }) => step).sort();
      await hub.close();
      return { ...result, asked, effects: [...new Set(effects)].map((effect) => effect.split(" ")[0]).sort() };
    }
    if (choose() % 3 === 2) await restart(10_000);
    const { id: questionId, step, previousId, outcomes } = run.questions[choose() % run.questions.length];
    const isSentBack = nodes[Number(step?.slice(1))].type === "loop" && previousId === null;
    await hub.answer(questionId, {
      by: "p1",
      text: outcomes.length === 0 ? "said" : isSentBack ? "revise" : "approved",
    });
  }
}

describeStores("random graphs", ({ newStore }) => {
  test("any order of answers, with restarts at any point, gives the result of an uninterrupted run", async () => {
    const store = newStore();
    const property = fc.asyncProperty(
      fc.array(node, { minLength: 2, maxLength: 9, size: "max" }),
      fc.array(fc.nat(41), { minLength: 40, maxLength: 40 }),
      async (nodes, choices) => {
        const expected = await play(":memory:", nodes, []);
        expect(expected).toMatchObject({ status: "completed", error: null });
        expect(await play(store, nodes, [...choices])).toEqual(expected);
      },
    );
    await fc.assert(property, { seed: 20, numRuns: store.includes("://") ? 8 : 60, endOnFailure: true });
  }, 180_000);
});

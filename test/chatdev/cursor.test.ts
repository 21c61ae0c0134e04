import { expect, test } from "vitest";
import { programOf } from "../../src/flows/flow.js";
import { loadFlow } from "../../src/formats/load.js";
import { edge, human, write } from "./workflows.js";

test("the scheduler is pure, and its cursor holds each text once and only while a queue needs it", async () => {
  const { file } = write({
    start: "review",
    end: "review",
    nodes: [human("review"), human("second", {}, { context_window: 1 })],
    edges: [edge("review", "second"), edge("second", "review")],
  });
  const { scheduler } = programOf(await loadFlow(file));
  let plan = scheduler.begin({ task: "go" });
  const sizes = [];
  for (let turn = 0; turn < 60; turn++) {
    const [{ step, tag }] = plan.start;
    const outputs = [{ role: "user", text: `${turn} ${"x".repeat(10_000)}`, source: step }];
    const finished = { step, tag, output: { outputs, crossings: [{ output: 0, edge: step === "review" ? 0 : 1 }] } };
    const stored = JSON.stringify(plan.cursor);
    const next = scheduler.advance(plan.cursor, finished);
    expect(JSON.stringify(plan.cursor)).toBe(stored);
    expect(scheduler.advance(JSON.parse(stored), finished)).toEqual(next);
    sizes.push(stored.length);
    plan = next;
  }
  // Three texts: the window's message, the node's own last reply, and the newest arrival, which is also the result.
  expect(Math.max(...sizes)).toBeLessThan(35_000);
});

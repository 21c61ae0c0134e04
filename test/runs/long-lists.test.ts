import { expect, test } from "vitest";
import { defineFlow } from "../../src/index.js";
import { openHub } from "../support/hubs.js";

const plain = () => Array.from({ length: 8 }, (_, round) => ({ round, text: "x".repeat(600), tags: ["a"] }));
const dated = () => plain().map((item) => ({ ...item, at: new Date(0) }));

async function changed(history, change, limits = {}) {
  const hub = await openHub({ limits });
  const flow = defineFlow("history").start("change", ({ state }) => void change(state.history));
  const run = await hub.start(flow, { history });
  return { run, stored: (await hub.runs.state(run.id)).history };
}

test.each([
  ["nothing", plain, () => {}],
  ["new items", plain, (list) => list.push({ cents: 1n }, "é🙂", undefined)],
  ["an old item's field", plain, (list) => list.push(list[3].round++)],
  ["a list inside an old item", plain, (list) => list[0].tags.push("b")],
  ["a field that goes", plain, (list) => delete list[7].tags],
  ["0 to -0", plain, (list) => Object.assign(list[0], { round: -0 })],
  ["the order", plain, (list) => list.reverse()],
  ["the last item removed", plain, (list) => list.pop()],
  ["a date changed in place", dated, (list) => list[2].at.setTime(5)],
])("a long list in the state is stored as the step left it: %s", async (_, make, change) => {
  const expected = make();
  change(expected);
  expect((await changed(make(), change)).stored).toStrictEqual(expected);
});

test("a list that grows past the limit fails the step, and stays as it was", async () => {
  const { run, stored } = await changed(plain(), (list) => list.push("y".repeat(2000)), { content: 6000 });
  expect(run.error?.code).toBe("too_large");
  expect(stored).toEqual(plain());
});

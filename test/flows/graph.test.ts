import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { and, defineFlow, or } from "../../src/index.js";
import { failure, openHub, tempFolder } from "../support/hubs.js";

function recorder() {
  const ran: string[] = [];
  const step =
    <T>(result?: T) =>
    ({ step: name }: { step: string }) => {
      ran.push(name);
      return result as T;
    };
  const labels =
    (...queue: string[]) =>
    ({ step: name }: { step: string }) => {
      ran.push(name);
      return queue.shift();
    };
  return { ran, step, labels, count: (name: string) => ran.filter((other) => other === name).length };
}

test("a join runs after both of its branches, and the run gives the last output", async () => {
  const { ran, step } = recorder();
  const flow = defineFlow("diamond")
    .start("a", step(1))
    .listen("b", "a", step(2))
    .listen("c", "a", step(3))
    .listen("d", and("b", "c"), ({ outputs }) => outputs.b + outputs.c);
  const run = await (await openHub()).start(flow);
  expect(ran).toEqual(["a", "b", "c"]);
  expect(run).toMatchObject({ status: "completed", output: 5, error: null, questions: [] });
});

test("an or of a fast and a slow start fires once, and cancels neither", async () => {
  const { ran, step } = recorder();
  let release = () => {};
  const flow = defineFlow("race")
    .start("fast", step())
    .start("slow", async (context) => {
      await new Promise<void>((resolve) => {
        release = resolve;
      });
      step()(context);
    })
    .listen("heard", or("fast", "slow"), (context) => {
      step()(context);
      release();
    });
  await (await openHub()).start(flow);
  expect(ran).toEqual(["fast", "heard", "slow"]);
});

test("an or fires again on each fresh label of a loop", async () => {
  const { step, labels, count } = recorder();
  const flow = defineFlow("loop")
    .start("begin", step())
    .router("first", "begin", labels("x"))
    .listen("handle", or("x", "y"), step())
    .router("again", "handle", labels("y", "y", "stop"));
  await (await openHub()).start(flow);
  expect(count("handle")).toBe(3);
});

test("an or fires once for two labels of one chain of routers", async () => {
  const { step, labels, count } = recorder();
  const flow = defineFlow("chain")
    .start("begin", step())
    .router("one", "begin", labels("x"))
    .router("two", "x", labels("y"))
    .listen("handle", or("x", "y"), step());
  await (await openHub()).start(flow);
  expect([count("two"), count("handle")]).toEqual([1, 1]);
});

test("an or beside a loop fires once in each round", async () => {
  const { step, labels, count } = recorder();
  const flow = defineFlow("rounds")
    .start("round", step(), { when: "again" })
    .listen("left", "round", step())
    .listen("right", "round", step())
    .listen("either", or("left", "right"), step())
    .router("decide", and("left", "right"), labels("again", "again", "unheard"));
  const run = await (await openHub()).start(flow);
  expect([count("round"), count("either"), run.status]).toEqual([3, 3, "completed"]);
});

test("an or fires once when one of its branches had a loop of its own", async () => {
  const { step, labels, count } = recorder();
  const flow = defineFlow("uneven")
    .start("begin", step())
    .listen("quick", "begin", step())
    .router("slow", or("begin", "more"), labels("more", "more", "enough"))
    .listen("late", "enough", step())
    .listen("either", or("quick", "late"), step());
  await (await openHub()).start(flow);
  expect([count("late"), count("either")]).toEqual([1, 1]);
});

test("an or of step names fires again when a label leads back to it", async () => {
  const { step, labels, count } = recorder();
  const flow = defineFlow("rework")
    .start("draft", step())
    .listen("check", or("draft", "rework"), step())
    .router("judge", "check", labels("redo", "redo", "fine"))
    .listen("rework", "redo", step());
  await (await openHub()).start(flow);
  expect(count("check")).toBe(3);
});

test("an and inside an or waits for both, and firing forgets every signal collected", async () => {
  const { step, labels, count } = recorder();
  const flow = defineFlow("nested")
    .start("c", step())
    .listen("a", "c", step())
    .listen("x", "c", step())
    .listen("join", or(and("a", "x"), and("c", "y")), step())
    .router("after", "join", labels("y"));
  await (await openHub()).start(flow);
  expect([count("a"), count("x"), count("join")]).toEqual([1, 1, 1]);
});

test("an and inside an or follows both of its parallel steps, where the other branch never comes", async () => {
  const { ran, step, labels } = recorder();
  const flow = defineFlow("unused")
    .start("a", step())
    .start("b", step())
    .router("never", "a", labels("other"), { emit: ["other", "skip"] })
    .listen("d", or(and("a", "b"), "skip"), step());
  await (await openHub()).start(flow);
  expect(ran.filter((name) => name !== "never")).toEqual(["a", "b", "d"]);
});

test("a flow whose only start is conditional makes a pass for each label, and ends on one that nothing hears", async () => {
  const { step, labels, count } = recorder();
  const flow = defineFlow("passes")
    .start("begin", step(), { when: "again" })
    .listen("middle", "begin", step())
    .router("next", "middle", labels("again", "again", "unheard"));
  expect((await (await openHub()).start(flow)).status).toBe("completed");
  expect([count("begin"), count("middle")]).toEqual([3, 3]);
});

test("routers of one trigger run in turn, each seeing the state of the one before", async () => {
  const { ran, step } = recorder();
  const route =
    (label: string) =>
    ({ state }: { state: { order: string[] } }) => {
      state.order.push(label);
      return label;
    };
  const flow = defineFlow("routers", { state: z.object({ order: z.array(z.string()).default([]) }) })
    .start("begin", step())
    .router("r1", "begin", route("p"))
    .router("r2", "begin", route("q"))
    .router("r3", "begin", route("r"))
    .listen("onP", "p", step())
    .listen("onQ", "q", step())
    .listen("onR", "r", step());
  const hub = await openHub();
  const run = await hub.start(flow);
  expect(await hub.runs.state(run.id)).toEqual({ order: ["p", "q", "r"] });
  expect(ran).toEqual(["begin", "onP", "onQ", "onR"]);
});

test("a router that waits for a person does not hold up the steps triggered with it", async () => {
  const { ran, step } = recorder();
  const flow = defineFlow("held")
    .start("begin", step())
    .router("ask", "begin", async ({ askAndWait }) => (await askAndWait({ message: "Which?" })).decision?.text)
    .listen("sibling", "begin", step());
  const run = await (await openHub()).start(flow);
  expect([run.status, ran]).toEqual(["waiting", ["begin", "sibling"]]);
});

test("a router's 0 is the label 0, and null is no label", async () => {
  const flow = defineFlow("zero", { state: z.object({ value: z.literal(0).nullable() }) })
    .start("begin", () => {})
    .router("pick", "begin", ({ state }) => state.value)
    .listen("zero", "0", ({ input }) => `got ${input}`);
  const hub = await openHub();
  expect((await hub.start(flow, { value: 0 })).output).toBe("got 0");
  expect(await hub.start(flow, { value: null })).toMatchObject({ status: "completed", output: null });
});

test("a step that throws fails the run, and its listener never runs", async () => {
  const { ran, step } = recorder();
  const flow = defineFlow("broken")
    .start("begin", () => {
      throw new Error("no stock");
    })
    .listen("after", "begin", step());
  const run = await (await openHub()).start(flow);
  expect(run).toMatchObject({ status: "failed", error: { code: "step_failed", message: "no stock", step: "begin" } });
  expect(ran).toEqual([]);
});

test("an endless loop fails at the cap, and a retry under a higher cap repeats no step", async () => {
  const { step, labels, count } = recorder();
  const next = labels("again", "again", "done");
  const withCap = (maxStepRuns: number) =>
    defineFlow("endless", { maxStepRuns }).start("work", step(), { when: "again" }).router("next", "work", next);
  const store = join(tempFolder(), "store.db");
  const run = await (await openHub({ store })).start(withCap(2));
  expect(run.error).toMatchObject({ code: "loop_limit", message: expect.stringContaining("2 times") });
  const raised = await openHub({ store, flows: [withCap(5)] });
  expect((await raised.runs.retry(run.id)).status).toBe("completed");
  expect([count("work"), count("next")]).toEqual([3, 3]);
});

test.each([
  [
    "its own name",
    () =>
      defineFlow("f")
        .start("a", () => {})
        .listen("b", "b", () => {}),
  ],
  [
    "its own name",
    () =>
      defineFlow("f")
        .start("a", () => {})
        .router("b", or("a", "b"), () => "x"),
  ],
  [
    "two steps named",
    () =>
      defineFlow("f")
        .start("a", () => {})
        .start("a", () => {}),
  ],
  ['Did you mean "timeout"', () => defineFlow("f").start("a", () => {}, { timout: "1s" } as never)],
  ["not a duration", () => defineFlow("f").start("a", () => {}, { timeout: "soon" })],
])("a bad step is refused as it is defined: %s", (message, define) => {
  expect(define).toThrow(message);
});

test("a dangling signal is refused before anything runs, with a suggestion", async () => {
  const flow = defineFlow("typo")
    .start("draft", () => {})
    .listen("next", "darft", () => {});
  const error = await failure((await openHub()).start(flow as never));
  expect(error).toMatchObject({ code: "invalid_flow", message: expect.stringContaining('Did you mean "draft"?') });
});

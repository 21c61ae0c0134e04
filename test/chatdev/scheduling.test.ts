import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { layersOf } from "../../src/formats/chatdev/schedule/topology.js";
import { fakeClock } from "../../src/testing/index.js";
import { startModelServer } from "../support/model-server.js";
import { agent, chain, edge, human, inputs, literal, node, relay, shown, start, subgraph, when } from "./workflows.js";

const steps = (run: { questions: { step: string | null }[] }) => run.questions.map(({ step }) => step).sort();

describe("layers", () => {
  test("questions of one layer are open together, and the next layer waits for them all", async () => {
    const { run, answer } = await start({
      start: ["legal", "finance"],
      end: "sign",
      nodes: [human("legal"), human("finance"), human("only legal"), human("sign")],
      edges: [edge("legal", "only legal"), edge("legal", "sign"), edge("finance", "sign")],
    });
    expect(steps(run)).toEqual(["finance", "legal"]);
    expect(steps(await answer("paid", "finance"))).toEqual(["legal"]);
    const next = await answer("lawful", "legal");
    expect(steps(next)).toEqual(["only legal", "sign"]);
    expect(next.questions.find(({ step }) => step === "sign")?.content).toBe(
      inputs(["finance", "paid"], ["legal", "lawful"]),
    );
  });

  test("an edge may deliver without firing, or fire without delivering", async () => {
    const { run } = await start({
      start: "a",
      end: "sees",
      nodes: [literal("a", "A"), literal("b", "B"), human("sees"), human("idle")],
      edges: [
        edge("a", "sees", { trigger: false }),
        edge("a", "idle", { trigger: false }),
        edge("a", "b"),
        edge("b", "sees", { carry_data: false }),
      ],
    });
    expect(run.questions).toMatchObject([{ step: "sees", content: inputs(["a", "A"]) }]);
  });

  test.each([
    [{ clear_context: true }, ["kept", "last"]],
    [{ clear_kept_context: true }, ["plain", "last"]],
    [{ clear_context: true, clear_kept_context: true }, ["last"]],
    [{ clear_context: true, condition: false }, ["plain", "kept"]],
  ])("%j leaves %j", async (flags, left) => {
    const { edges, ...row } = chain(["plain", "kept", "last"].map((id) => literal(id, id)));
    const into = [edge("plain", "h"), edge("kept", "h", { keep_message: true }), edge("last", "h", flags)];
    const content = await shown({ ...row, nodes: [...row.nodes, human("h")], edges: [...edges, ...into] });
    expect(content).toBe(inputs(...left.map((id) => [id, id])));
  });

  test("a literal's role is pinned, through a passthrough too", async () => {
    const graph = chain([literal("a", "A", "assistant"), node("p", "passthrough"), human("h")]);
    expect(await shown(graph)).toBe(inputs(["p", "A", "assistant"]));
  });

  test("the output is that of the first end node that has any, else of the first sink", async () => {
    const nodes = [literal("a", "A"), literal("sink", "S"), literal("never", "N"), literal("b", "B")];
    const edges = [edge("a", "sink"), edge("a", "never", { condition: false }), edge("a", "b")];
    expect((await start({ start: "a", end: ["never", "b"], nodes, edges })).run.output).toBe("B");
    expect((await start({ start: "a", end: "never", nodes, edges })).run.output).toBe("S");
  });

  test("ids that mean something to JavaScript are just ids", async () => {
    const { run } = await start(chain([literal("__proto__", "A"), relay("constructor"), relay("node_x")]));
    expect(run.output).toBe("A");
  });

  test("voting ignores edges, skips blanks, and gives a tie to the earliest node", async () => {
    const vote = async (...texts: string[]) => {
      const nodes = texts.map((text, at) => literal(`v${at}`, text));
      return (await start({ ...chain(nodes, { condition: false }), is_majority_voting: true })).run.output;
    };
    expect(await vote("x", "y", "y")).toBe("y");
    expect(await vote(" ", " ", "y", "x")).toBe("y");
  });

  test("every link goes to a later layer, or stays inside one cycle", () => {
    const link = fc.record({ from: fc.nat(7), to: fc.nat(7) });
    const property = fc.property(fc.array(link, { maxLength: 14 }), (links) => {
      const members = [0, 1, 2, 3, 4, 5, 6, 7];
      const layers = layersOf(members, links);
      const reach = members.map((from) => new Set(links.filter((each) => each.from === from).map(({ to }) => to)));
      for (const found of reach) for (const member of found) for (const next of reach[member]) found.add(next);
      const unitOf = (member: number) => layers.flat().find((unit) => [unit].flat().includes(member));
      const depth = (member: number) => layers.findIndex((layer) => layer.flat().includes(member));
      expect(layers.flat(2).sort()).toEqual(members);
      for (const { from, to } of links) {
        if (reach[to].has(from)) expect(unitOf(from)).toEqual(expect.arrayContaining([from, to]));
        else expect(depth(to)).toBeGreaterThan(depth(from));
      }
    });
    fc.assert(property, { seed: 5, numRuns: 200 });
  });
});

describe("context windows", () => {
  test.each([
    [0, ["the task", "r2"]],
    [2, ["the task", "r1", "draft 2", "r2"]],
    [-1, ["the task", "draft 1", "r1", "draft 2", "r2"]],
  ])("a window of %i shows the third firing %j", async (context_window, seen) => {
    let drafts = 0;
    const server = await startModelServer(() => `draft ${++drafts}`);
    const { answer } = await start({
      start: "in",
      end: "writer",
      nodes: [relay("in"), agent("writer", server, {}, { context_window }), human("review")],
      edges: [edge("in", "writer", { keep_message: true }), edge("writer", "review"), edge("review", "writer")],
    });
    await answer("r1");
    await answer("r2");
    const expected = seen.map((content) => ({ role: content.startsWith("draft") ? "assistant" : "user", content }));
    expect(server.requests[2].messages).toEqual([{ role: "system", content: "writer" }, ...expected]);
  });
});

describe("cycles", () => {
  const counted = (config: Record<string, unknown>, type = "loop_counter") => ({
    start: "work",
    nodes: [human("work"), node("limit", type, config), human("after")],
    edges: [edge("work", "work"), edge("work", "limit"), edge("limit", "work"), edge("limit", "after")],
  });

  test("a loop counter speaks on its Nth firing, and so ends the cycle", async () => {
    const { answer } = await start(counted({ max_iterations: 2 }));
    expect((await answer("one")).questions).toMatchObject([
      { step: "work", content: inputs(["work", "one", "assistant"]) },
    ]);
    const { questions } = await answer("two");
    expect(questions).toMatchObject([{ step: "after", content: inputs(["limit", "Loop limit reached (2)"]) }]);
  });

  test("a loop timer counts from its first firing, time spent waiting included", async () => {
    const clock = fakeClock();
    const { answer } = await start(counted({ max_duration: 2, duration_unit: "hours" }, "loop_timer"), {
      hub: { clock },
    });
    await clock.advance("5h");
    expect(steps(await answer("one"))).toEqual(["work"]);
    await clock.advance("119m");
    expect(steps(await answer("two"))).toEqual(["work"]);
    await clock.advance("1m");
    expect((await answer("three")).questions[0].content).toBe(inputs(["limit", "Time limit reached (2.0 hours)"]));
  });

  test("a timer in passthrough mode forwards its inputs, except at its first expiry", async () => {
    const clock = fakeClock();
    const timer = node("timer", "loop_timer", { max_duration: 10, passthrough: true, message: "late" });
    const graph = { start: "h", end: "h", nodes: [human("h"), timer], edges: [edge("h", "timer"), edge("timer", "h")] };
    const { answer } = await start(graph, { hub: { clock } });
    for (const [reply, seen] of [
      ["a", "a"],
      ["b", "late"],
      ["c", "c"],
    ]) {
      expect((await answer(reply)).questions[0].content).toBe(inputs(["timer", seen]));
      await clock.advance("1m");
    }
  });

  test("a nested cycle runs to its end in each pass of the outer one", async () => {
    const { run, answer } = await start({
      start: "plan",
      nodes: [human("plan"), human("code"), human("test"), human("judge"), literal("done", "shipped")],
      edges: [
        edge("plan", "code"),
        edge("code", "test"),
        edge("test", "code", when({ any: ["red"] })),
        edge("test", "judge", when({ any: ["green"] })),
        edge("judge", "plan", when({ none: ["ship"] })),
        edge("judge", "done", when({ any: ["ship"] })),
      ],
    });
    const order = [];
    let latest = run;
    for (const reply of ["p", "c", "red", "c", "green", "again", "p", "c", "green", "ship"]) {
      order.push(...steps(latest));
      latest = await answer(reply);
    }
    expect(order.join(" ")).toBe("plan code test code test judge plan code test judge");
    expect(latest.output).toBe("shipped");
  });

  test("leaving a cycle lets the layer finish and drops the later ones", async () => {
    const { answer } = await start({
      start: "top",
      nodes: [relay("top"), human("quits"), human("slow"), human("dropped"), literal("out", "left")],
      edges: [
        ...["quits", "slow"].flatMap((id) => [edge("top", id), edge(id, "dropped")]),
        edge("dropped", "top"),
        edge("quits", "out"),
      ],
    });
    expect(steps(await answer("bye", "quits"))).toEqual(["slow"]);
    expect(await answer("late", "slow")).toMatchObject({ status: "completed", output: "left" });
  });

  test("a cycle that never ends fails the run after 100 passes", async () => {
    const server = await startModelServer(() => "again");
    const { run } = await start({ start: "a", end: "a", nodes: [agent("a", server)], edges: [edge("a", "a")] });
    expect(run).toMatchObject({ status: "failed", error: { code: "loop_limit" } });
    expect(server.requests).toHaveLength(100);
  }, 30_000);

  test("a cycle entered at two nodes at once fails the run", async () => {
    const edges = [edge("s", "a"), edge("s", "b"), edge("a", "b"), edge("b", "a")];
    const { run } = await start({ start: "s", end: "b", nodes: [relay("s"), human("a"), human("b")], edges });
    expect(run.error?.message).toContain('entered at "a" and "b" at once');
  });
});

describe("subgraphs", () => {
  test("a human node inside one is asked under its own id, and the parent gets the reply", async () => {
    const inner = subgraph("outer", chain([subgraph("inner", chain([human("amount")]))]));
    const { run, answer } = await start(chain([literal("ask", "500"), inner, relay("result")]));
    expect(run.questions).toMatchObject([
      { step: "amount", kind: "flow/outer/inner/amount", content: inputs(["ask", "500"]) },
    ]);
    expect((await answer("300")).output).toBe("300");
  });

  test("it emits every output of its final node, or one empty message", async () => {
    const twice = {
      start: "tick",
      end: "tick",
      nodes: [literal("tick", "t"), node("stop", "loop_counter", { max_iterations: 2 }), relay("out")],
      edges: [edge("tick", "tick"), edge("tick", "stop"), edge("stop", "tick"), edge("stop", "out")],
    };
    expect(await shown(chain([subgraph("s", twice), human("h")]))).toBe(inputs(["s", "t"], ["s", "t"]));
    const silent = chain([node("quiet", "loop_counter")]);
    expect(await shown(chain([subgraph("s", silent), human("h")]))).toBe(inputs(["s", ""]));
  });

  test("each firing is a fresh copy", async () => {
    const remembers = subgraph("s", chain([human("h", {}, { context_window: -1 })]));
    const { answer } = await start({ start: "s", end: "s", nodes: [remembers], edges: [edge("s", "s")] });
    expect((await answer("one")).questions[0].content).toBe(inputs(["s", "one", "assistant"]));
  });
});

// Whole workflows, checked to the letter: what each agent is sent, what each person sees, and what comes out.
import { expect, test } from "vitest";
import { startModelServer } from "../support/model-server.js";
import { agent, chain, edge, human, inputs, node, start, when } from "./workflows.js";

/** Each agent answers with its id and how often it has been called. */
async function countingModel() {
  const sentTo = (id) =>
    server.requests
      .filter(({ messages }) => messages[0].content === id)
      .map(({ messages }) => messages.slice(1).map(({ role, content }) => `${role}: ${content}`));
  const server = await startModelServer(({ messages: [{ content: id }] }) => `${id} ${sentTo(id).length}`);
  return { server, sentTo };
}

function reviewLoop(server, writer = {}, back = {}) {
  return {
    start: "writer",
    nodes: [agent("writer", server, {}, writer), human("editor", { description: "Fit?" }), agent("printer", server)],
    edges: [
      edge("writer", "editor"),
      edge("writer", "printer", { trigger: false, clear_context: true }),
      edge("editor", "writer", { ...when({ none: ["ACCEPT"] }), ...back }),
      edge("editor", "printer", { ...when({ any: ["ACCEPT"] }), carry_data: false }),
    ],
  };
}

const WHOLE = ["user: the task", "assistant: writer 1", "user: shorter", "assistant: writer 2", "user: warmer"];

test.each([
  ["no context window", {}, {}, ["user: warmer"]],
  ["an unlimited window", { context_window: -1 }, {}, WHOLE],
  ["a window of one", { context_window: 1 }, {}, WHOLE.slice(2)],
  ["kept feedback", {}, { keep_message: true }, ["user: shorter", "user: warmer"]],
  ["feedback that clears the context", { context_window: -1 }, { clear_context: true }, ["user: warmer"]],
])("a review loop with %s", async (_, writer, back, thirdRequest) => {
  const { server, sentTo } = await countingModel();
  const { run, answer } = await start(reviewLoop(server, writer, back));
  const runs = [run, await answer("shorter"), await answer("warmer")];
  expect(runs.flatMap(({ questions }) => questions.map(({ message, content }) => [message, content]))).toEqual(
    [1, 2, 3].map((draft) => ["Fit?", inputs(["writer", `writer ${draft}`])]),
  );
  expect((await answer("ACCEPT")).output).toBe("printer 1");
  expect(sentTo("writer")).toEqual([["user: the task"], expect.anything(), thirdRequest]);
  expect(sentTo("printer")).toEqual([["user: writer 3"]]);
});

test("a review loop in a subgraph file gets the parent's message, and gives back only its last node's", async () => {
  const { server, sentTo } = await countingModel();
  const review = node("review", "subgraph", { type: "file", config: { path: "review.yaml" } });
  const graph = chain([agent("planner", server), review, agent("announcer", server)]);
  const { answer } = await start(graph, { files: { "review.yaml": { graph: reviewLoop(server) } } });
  await answer("shorter");
  expect((await answer("ACCEPT")).output).toBe("announcer 1");
  expect(sentTo("writer")).toEqual([["user: planner 1"], ["user: shorter"]]);
  expect(sentTo("announcer")).toEqual([["user: printer 1"]]);
});

test("a plan is split, each part is worked on once, and a tree joins the results in order", async () => {
  const server = await startModelServer(({ messages: [{ content: id }, ...rest] }) => {
    const texts = rest.map(({ content }) => content);
    return { planner: "- a\n- b\n- c\n- d", worker: texts.join().toUpperCase(), joiner: `(${texts.join(" ")})` }[id];
  });
  const split = { type: "regex", config: { pattern: "- (\\w)", group: 1 } };
  const graph = chain(
    ["planner", "worker", "joiner"].map((id) => agent(id, server)),
    { dynamic: { type: "map", split } },
    { dynamic: { type: "tree", config: { group_size: 2 } } },
  );
  expect((await start(graph)).run.output).toBe("((A B) (C D))");
  expect(server.requests).toHaveLength(1 + 4 + 3);
});

test("voting agents each get the task alone, and the commonest answer wins", async () => {
  const server = await startModelServer(({ messages }) => (messages[0].content === "first" ? "red" : "blue"));
  const nodes = ["first", "second", "third"].map((id) => agent(id, server));
  expect((await start({ nodes, is_majority_voting: true })).run.output).toBe("blue");
  expect(server.requests.map(({ messages }) => messages.slice(1))).toEqual(
    Array(3).fill([{ role: "user", content: "the task" }]),
  );
});

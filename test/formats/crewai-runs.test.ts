import { describe, expect, test } from "vitest";
import { fakeClock } from "../../src/testing/index.js";
import { failure } from "../support/hubs.js";
import { only, start } from "./running.js";

const say = (expr) => `{call: expression, expr: "${expr}"}`;
const ECHO = { "steps.mjs": "export const echo = (value) => value;" };

describe("graphs", () => {
  test("a CrewAI file runs with its gate, whatever CrewAI-only settings it has", async () => {
    const { run, answer } = await start(
      `schema: crewai.flow/v1
name: Refund
config: {tracing: false, stream: false, memory: null, max_method_calls: 100}
persist: {enabled: true, persistence: {persistence_type: SQLiteFlowPersistence}}
methods:
  quote:
    start: yes
    router: true
    persist: {enabled: false}
    do: {call: expression, expr: state.cents / 100}
    human_feedback: {message: "Pay \${it}?", emit: [no, yes], llm: gpt-4o-mini, learn: false, learn_source: hitl}
  unused:
    do: ${say("1")}
  send:
    listen: yes
    do: {call: code, ref: "steps:echo", with: {n: "\${outputs.quote}", by: "\${last_feedback.by}"}}`,
      { files: ECHO, inputs: { cents: 1250 } },
    );
    expect(run.questions).toMatchObject([{ message: "Pay ${it}?", content: 12, outcomes: ["no", "yes"] }]);
    expect(await answer({ outcome: "yes" })).toMatchObject({ status: "completed", output: { n: 12, by: "p1" } });
  });

  test("a gate without outcomes gives its whole result", async () => {
    const { answer } = await start(
      only(
        say("'draft'"),
        `    human_feedback: {message: Thoughts?, metadata: {team: docs}}
  next: {listen: only, do: ${say("[outputs.only.output, outputs.only.feedback, input.metadata.team, input.method_name]")}}`,
      ),
    );
    expect(await answer({ text: "shorter" })).toMatchObject({
      error: null,
      output: ["draft", "shorter", "docs", "only"],
    });
  });

  test.each([
    ["0", "0"],
    ["1 < 2", "True"],
    ["1 < 2", "true"],
    ["1 < 2 ? 'left' : null", "only.left"],
  ])("a router that gives %s is heard as %s", async (expr, label) => {
    const { run } = await start(only(say(expr), `    router: true\n  next: {listen: ${label}, do: ${say("'heard'")}}`));
    expect(run.output).toBe("heard");
  });

  test("an endless loop fails, naming the limit", async () => {
    const text = only(say("1"), `  spin: {listen: {or: [only, again]}, router: true, do: ${say("'again'")}}`);
    const { run } = await start(`${text}\nconfig: {max_method_calls: 2}`);
    expect(run.error).toMatchObject({ code: "loop_limit", message: expect.stringContaining("2") });
  });

  test("an expression that fails routes nowhere", async () => {
    const { run } = await start(
      only(say("state.ok ? 'pay' : 'hold'"), `    router: true\n  send: {listen: pay, do: ${say("1")}}`),
      { inputs: { ok: "no" } },
    );
    expect(run).toMatchObject({ status: "failed", error: { code: "expression_failed", step: "only" } });
  });

  test("a step is retried, and parallel writes merge through reducers", async () => {
    const { run } = await start(
      `name: f
state: {default: {seen: [], most: 0}, reducers: {seen: append, most: "steps:larger"}}
methods:
  a: {start: true, do: {ref: "steps:note", with: {n: 5}}}
  b: {start: true, do: {ref: "steps:note", with: {n: 3}}}
  c: {listen: {and: [a, b]}, do: {ref: "steps:flaky"}, retry: {attempts: 2, backoff: 0s}}`,
      {
        files: {
          "steps.mjs": `export function note({ n }, { state }) { state.seen.push(n); state.most = n; }
            export const larger = (a, b) => Math.max(a, b);
            export function flaky(_, { attempt, state }) {
              if (attempt === 1) throw new Error("busy");
              return [state.seen.sort(), state.most];
            }`,
        },
      },
    );
    expect(run.output).toEqual([[3, 5], 5]);
  });
});

describe("state", () => {
  const typed = `${only(say("state"))}
state:
  type: json_schema
  default: {limit: 3}
  json_schema:
    type: object
    additionalProperties: false
    required: [topic]
    properties: {topic: {type: string}, limit: {type: integer}, tone: {type: string, default: dry}, note: {type: string}}`;

  test("a schema gives defaults and types, and the state has the run's id", async () => {
    const { run } = await start(typed, { inputs: { topic: 42, limit: "7" } });
    expect(run.output).toEqual({ id: run.id, topic: "42", limit: 7, tone: "dry", note: null });
  });

  test("bad inputs are refused, each by name", async () => {
    const error = await failure(start(typed, { inputs: { topc: "x", limit: "many" } }));
    expect(error.code).toBe("invalid_input");
    expect(error.details.problems.join()).toMatch(
      /topic is required.*topc is not a known field.*limit must be integer/,
    );
  });

  test("a whole value that is known to be a double divides as one", async () => {
    const { run } = await start(`name: f
state: {default: {price: 10.0, count: 10}}
methods:
  total: {start: true, do: ${say("state.count * 0.5")}}
  split: {listen: total, do: ${say("[state.price / 4, state.count / 4, outputs.total / 2]")}}`);
    expect(run.output).toEqual([2.5, 2, 2.5]);
  });
});

describe("gates", () => {
  const gate = (options) => only(say("{'cents': 900}"), `    human_feedback: {emit: [approved, rejected], ${options}}`);

  test("options are filled from the state and the content, and reach the question", async () => {
    const options = `message: "Pay \${output.cents}?", priority: "\${output.cents > 500 ? 'high' : 'low'}",
      tags: [pay, "\${state.team}"], metadata: {user_id: "\${state.user}"}, quorum: {approvals: 2, exclude_requester: true},
      requester: "\${state.user}", sensitive: [cents], edit: false, default_outcome: rejected,
      form: {type: object, properties: {cost_centre: {type: string}}}`;
    const { run } = await start(gate(options), { inputs: { team: "emea", user: "u7" } });
    expect(run.questions[0]).toMatchObject({
      priority: "high",
      tags: ["pay", "emea"],
      metadata: { user_id: "u7" },
      quorum: { approvals: 2, excludeRequester: true },
      requester: "u7",
      sensitive: ["cents"],
      edit: false,
      defaultOutcome: "rejected",
      form: { properties: { cost_centre: { type: "string" } } },
    });
  });

  test.each([null, "", []])("an audience that comes out as %j asks nobody", async (owner) => {
    const { run } = await start(gate('message: Pay?, to: "${state.owner}"'), { inputs: { owner } });
    expect(run).toMatchObject({ status: "failed", questions: [] });
  });

  test.each([
    ['"${state.amount > 1000 ? 2 : 1}"', 1001, "waiting"],
    ['"${state.amount > 1000 ? 2 : 1}"', 1000, "completed"],
    ['{approvals: "${state.amount > 1000 ? 2 : 1}", exclude_requester: true}', 1001, "waiting"],
  ])("with the quorum %s, one approval of %d leaves the run %s", async (quorum, amount, status) => {
    const { answer } = await start(gate(`message: Pay?, requester: p9, quorum: ${quorum}`), { inputs: { amount } });
    expect((await answer({ outcome: "approved" })).status).toBe(status);
  });

  test.each([null, 0, 1.5, "two", true, {}])("a quorum that comes out as %j asks nobody", async (needed) => {
    const { run } = await start(gate('message: Pay?, quorum: "${state.needed}"'), { inputs: { needed } });
    expect(run).toMatchObject({ status: "failed", questions: [] });
  });

  test("a deadline decides what the file says", async () => {
    const clock = fakeClock();
    const text = `${gate("message: Pay?, deadline: 4h, on_expiry: rejected")}
  stop: {listen: rejected, do: ${say("last_feedback.source")}}`;
    const { hub, run } = await start(text, { clock });
    await clock.advance("4h");
    expect((await hub.runs.wait(run.id)).output).toBe("default");
  });

  test("a provider's answer routes the flow", async () => {
    const text = `${gate('message: Pay?, provider: "review:decide"')}\n  pay: {listen: approved, do: ${say("'paid'")}}`;
    const files = {
      "review.mjs": 'export const decide = ({ question }) => question.content.cents < 1000 ? "approved" : null;',
    };
    expect((await start(text, { files })).run.output).toBe("paid");
  });
});

describe("each", () => {
  const tags = only(
    `{call: each, in: state.skus, do: [
      {name: clean, action: ${say("item + '!'")}},
      {name: tag, if: "item != 'b'", action: {ref: "steps:echo", with: {tag: "#\${outputs.clean}"}}}]}`,
    `  count: {listen: only, do: ${say("[size(input), outputs.only]")}}`,
  );

  test("gives each item's last output, and its listener runs once even for no items", async () => {
    const outputFor = async (skus) => (await start(tags, { files: ECHO, inputs: { skus } })).run.output;
    expect(await outputFor(["a", "b"])).toEqual([2, [{ tag: "#a!" }, "b!"]]);
    expect(await outputFor([])).toEqual([0, []]);
  });

  test.each([
    ["{call: each, in: \"'ab'\", do: [{name: a, action: {ref: 'steps:echo'}}]}", /a list/],
    ["{call: each, in: '[1]', do: [{name: a, if: item, action: {ref: 'steps:echo'}}]}", /true or false/],
  ])("a value of the wrong type fails the step (%#)", async (action, message) => {
    expect((await start(only(action), { files: ECHO })).run.error.message).toMatch(message);
  });

  test("each item gets its own answer and key, and is done once across waits", async () => {
    const { answer, hub, run } = await start(
      only("{call: each, in: '[10, 20, 30]', do: [{name: pay, action: {ref: 'steps:pay'}}]}"),
      {
        files: {
          "steps.mjs": `let payments = 0;
          export async function pay(amount, { askAndWait, idempotencyKey, state }) {
            const { decision } = await askAndWait({ message: "Pay?", content: amount, outcomes: ["yes", "no"] });
            if (decision.outcome === "yes") state.total = (state.total ?? 0) + amount;
            return { outcome: decision.outcome, nth: ++payments, idempotencyKey };
          }`,
        },
      },
    );
    expect((await answer({ outcome: "yes" })).questions).toMatchObject([{ content: 20 }]);
    await answer({ outcome: "no" });
    const { output } = await answer({ outcome: "yes" });
    expect(output.map(({ outcome, nth }) => `${nth} ${outcome}`)).toEqual(["1 yes", "2 no", "3 yes"]);
    expect(new Set(output.map((item) => item.idempotencyKey)).size).toBe(3);
    expect((await hub.runs.state(run.id)).total).toBe(40);
  });
});

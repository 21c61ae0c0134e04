import { utimesSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadFlow } from "../../src/formats/load.js";
import { defineFlow } from "../../src/index.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { cli } from "../support/cli.js";
import { folderWith } from "../support/folder.js";
import { openHub } from "../support/hubs.js";
import { answerRun, only, start } from "./running.js";

const CREWAI = "schema: crewai.flow/v1\n";
const say = (expr) => `{call: expression, expr: ${JSON.stringify(expr)}}`;
const gated = (draft, listener) =>
  only(
    draft,
    `    human_feedback: {message: m, emit: [approved, rejected], answer_in_chat: true}\n  next: {listen: approved, do: ${listener}}`,
  );

describe("the review of a gate with outcomes", () => {
  const review = { outcome: "approved", text: "Fine" };

  test("is read from its output, which alone is still the draft", async () => {
    const reads =
      "[outputs.only, outputs.only.feedback, outputs['only']['outcome'], outputs.only.output.raw, has(outputs.only.feedback)]";
    const { answer } = await start(CREWAI + gated("{call: agent, with: {input: Write}}", say(reads)), {
      model: scriptedModel(["Tides"]),
    });
    expect((await answer(review)).output).toEqual(["Tides", "Fine", "approved", "Tides", true]);
  });

  test.each([
    [CREWAI, "approved"],
    ["", "mine"],
  ])("in a file that starts %j, beside a draft's own outcome, gives %j", async (head, outcome) => {
    const { answer } = await start(
      head +
        gated(say("{'outcome': 'mine', 'n': 1}"), say("[outputs.only.outcome, outputs.only.n, outputs.only.output.n]")),
    );
    expect((await answer(review)).output).toEqual([outcome, 1, 1]);
  });

  test("is read by a script too", async () => {
    const script = `{call: script, code: "o = outputs['only']; return [o, o.feedback, o.output]"}`;
    const { answer } = await start(CREWAI + gated(say("'Tides'"), script), { allowCode: true });
    expect((await answer(review)).output).toEqual(["Tides", "Fine", "Tides"]);
  });
});

test("a label that its router does not list is a warning and is heard, unless it looks like a typo", async () => {
  const flow = (label) =>
    only(
      "{ref: 'steps:route'}",
      `    router: true\n    emit: [ship]\n  next: {listen: ${label}, do: ${say("'heard'")}}`,
    );
  const { path } = folderWith({
    "steps.mjs": "export const route = () => 'escalate';",
    "flow.yaml": CREWAI + flow("escalate"),
    "typo.yaml": CREWAI + flow("shipp"),
    "ours.yaml": flow("escalate"),
  });
  const warnings = [];
  const loaded = await loadFlow(path("flow.yaml"), { onWarning: ({ message }) => warnings.push(message) });
  expect([(await (await openHub()).start(loaded)).output, warnings]).toEqual([
    "heard",
    [expect.stringContaining('"escalate"')],
  ]);
  await expect(loadFlow(path("typo.yaml"))).rejects.toThrow('Did you mean "ship"?');
  await expect(loadFlow(path("ours.yaml"))).rejects.toThrow("no step, label or outcome");
});

test("a ref that is not beside the flow says how to reach it", async () => {
  await expect(start(only("{ref: 'far_away.steps:run'}"))).rejects.toThrow(/PYTHONPATH.*--allow-code/);
});

test("now() is the hub's time, and an agent takes a conversation", async () => {
  const [clock, model] = [fakeClock(), scriptedModel(["Hi"])];
  const input = `[{role: user, content: "It is \${string(now().getFullYear())}"}]`;
  await start(CREWAI + only(`{call: agent, with: {input: ${input}}}`), { clock, model });
  expect(model.requests[0].text).toContain(`user: It is ${new Date(clock.now()).getUTCFullYear()}`);
});

test("tools_requiring_approval asks before those tools, and a name of no tool fails", async () => {
  const flow = (name) =>
    only(`{call: agent, with: {input: Go, tools: ['tools:pay'], tools_requiring_approval: [${name}]}}`);
  const options = () => ({
    files: { "tools.mjs": "export const pay = () => 'Paid';" },
    model: scriptedModel([{ calls: [{ name: "pay", args: {} }] }, "Done"]),
  });
  const { run, answer } = await start(flow("pay"), options());
  expect([run.status, (await answer({ outcome: "approved" })).output]).toEqual(["waiting", "Done"]);
  expect((await start(flow("pey"), options())).run.error.message).toContain('names "pey"');
});

describe("a task with human_input", () => {
  const crew = (review) =>
    only(`{call: crew, with: {agents: {writer: {role: Writer}}, tasks: [
      {name: draft, description: Write, expected_output: Text, human_input: ${review}},
      {description: Translate, expected_output: French}]}}`);

  test("is revised until a person accepts it, across a restart, and the next task gets their edit", async () => {
    const store = folderWith({}).path("store.db");
    const first = await start(crew("true"), { store, model: scriptedModel(["Long draft"]) });
    expect(first.run.questions).toMatchObject([{ content: "Long draft", kind: "f/only/draft" }]);
    await first.hub.close();
    const model = scriptedModel(["Short draft", "Brouillon"]);
    const hub = await openHub({ store, model });
    expect(
      (await answerRun(hub, first.run.id, { outcome: "needs_revision", text: "Make it shorter" })).questions,
    ).toMatchObject([{ content: "Short draft" }]);
    expect((await answerRun(hub, first.run.id, { outcome: "approved", edited: "My draft" })).output).toBe("Brouillon");
    expect(model.requests.map(({ text }) => text)).toEqual([
      expect.stringMatching(/Long draft.*shorter/s),
      expect.stringContaining("My draft"),
    ]);
  });

  test("fails when nobody answers, and a retry asks the same people again", async () => {
    const model = scriptedModel(["Draft"]);
    const { hub, run } = await start(crew('{to: "${state.editor}"}'), { model, inputs: { editor: "p2" } });
    await hub.withdraw(run.questions[0].id);
    await hub.idle();
    expect((await hub.runs.wait(run.id)).error.code).toBe("question_withdrawn");
    expect((await hub.runs.retry(run.id)).questions).toMatchObject([{ content: "Draft", assignees: ["p2"] }]);
  });
});

describe("Python refs", () => {
  const source = (version) => `import os, asyncio
calls = []
def count(): calls.append(1); return [len(calls), ${version}]
def fail(): raise ValueError("no")
def die(): os._exit(1)
async def loop(): return id(asyncio.get_running_loop()) % 1000003`;

  async function runner() {
    const names = ["count", "fail", "die", "loop"];
    const steps = names.map((name) => `  do_${name}: {listen: ${name}, do: {ref: 'steps:${name}'}}`);
    const { path } = folderWith({
      "steps.py": source(1),
      "flow.yaml": only(say("state.call"), `    router: true\n${steps.join("\n")}`),
    });
    const [hub, flow] = [await openHub(), await loadFlow(path("flow.yaml"))];
    return { path, call: async (call) => (await hub.start(flow, { call })).output };
  }

  test("share one process and one event loop, which an exception does not end", async () => {
    const { call } = await runner();
    expect([await call("count"), await call("fail"), await call("count")]).toEqual([[1, 1], null, [2, 1]]);
    expect(await call("loop")).toBe(await call("loop"));
  });

  test("get a new process after an edit or a crash", async () => {
    const { call, path } = await runner();
    await call("count");
    writeFileSync(path("steps.py"), source(2));
    utimesSync(path("steps.py"), 1, 1);
    expect([await call("count"), await call("die"), await call("count")]).toEqual([[1, 2], null, [1, 2]]);
  });
});

test("after an answer, the hint for a flow that only a program has is one that works", async () => {
  const { folder, path } = folderWith({});
  const hub = await openHub({ store: path("s.db") });
  const humanFeedback = { message: "OK?", outcomes: ["approved"] };
  const run = await hub.start(
    defineFlow("memo")
      .start("draft", () => "Hi", { humanFeedback })
      .listen("send", "approved", () => "Sent"),
  );
  await hub.close();
  const { stderr } = await cli(["answer", run.questions[0].id, "--outcome", "approved", "--store", "s.db"], {
    cwd: folder,
  });
  expect(stderr).toContain("handraise worker FILE --store s.db");
  expect(stderr).not.toContain("handraise resume");
});

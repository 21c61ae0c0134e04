import { generateText, stepCountIs, streamText, tool } from "ai";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { askHumanTool, resolveApprovals, runWithApprovals } from "../../src/integrations/ai-sdk/index.js";
import { fakeClock, scriptedModel, scriptedReviewer } from "../../src/testing/index.js";
import { folderWith } from "../support/folder.js";
import { failure, openHub } from "../support/hubs.js";
import { allQuestions, approve, describeHubAndClient, opened, REFUSALS, refund, reject } from "./support.js";

const ORDER = z.object({ order: z.string(), amount: z.number().positive() });
const START = [{ role: "user", content: "Refund me" }];

function shop(hub, script, { inputSchema = ORDER, needsApproval = true, settings = {}, ...options } = {}) {
  const paid = [];
  const model = scriptedModel(script);
  const execute = (args) => ({ receipt: paid.push(args) });
  const tools = { refund: tool({ inputSchema, needsApproval, execute }), ask_human: askHumanTool };
  const generate = (prompt) => generateText({ model, stopWhen: stepCountIs(5), ...settings, ...prompt });
  // Through JSON, as messages that were stored would be.
  const run = (messages = START, more = {}) =>
    runWithApprovals(
      hub,
      { conversation: "c1", messages: JSON.parse(JSON.stringify(messages)), tools, wait: false, ...options, ...more },
      generate,
    );
  return { paid, model, tools, run, generate, told: () => model.requests.at(-1).text };
}

describeHubAndClient("the AI SDK", (start) => {
  it("blocks until three alike calls are answered in reverse, and each answer reaches its own call", async () => {
    const { hub, asker } = await start();
    const { run, paid, told } = shop(asker, [{ calls: [refund(1), refund(2), refund(3)] }, "Done"]);
    const running = run(START, { wait: true });
    const questions = (await opened(hub, 3)).sort((a, b) => b.content.amount - a.content.amount);
    await approve(hub, questions[0]);
    await reject(hub, questions[1], "Not this one");
    await approve(hub, questions[2], { text: "Say sorry" });
    expect(await running).toMatchObject({ status: "completed", result: { text: "Done" } });
    expect(paid.map(({ amount }) => amount).sort()).toEqual([1, 3]);
    expect(told()).toMatch(/Not this one/);
    expect(told()).toMatch(/Say sorry/);
  });

  it("comes back with fresh tools, asks nothing twice, and runs an edit that falls under the tool's rule", async () => {
    const { hub, asker } = await start();
    const options = { needsApproval: ({ amount }) => amount > 100, perTool: { refund: { sensitive: [], to: "p1" } } };
    const first = shop(asker, [{ calls: [refund(500)] }], options);
    const paused = await first.run();
    expect(paused.questions).toMatchObject([{ kind: "ai-sdk/tool/refund", to: "p1", content: refund(500).args }]);
    expect((await first.run(paused.messages)).questions[0].id).toBe(paused.questions[0].id);
    const invalid = await failure(approve(hub, paused.questions[0], { edited: refund(-1).args }));
    expect(invalid.code).toBe("invalid_answer");
    await approve(hub, paused.questions[0], { edited: refund(50).args });
    const second = shop(asker, [{ calls: [refund(500)] }, "Done"], options);
    expect((await second.run(paused.messages)).status).toBe("completed");
    expect([first.paid, second.paid]).toEqual([[], [refund(50).args]]);
    expect(second.model.requests[0].text).toContain("A person changed the arguments");
    expect(second.told()).toContain("You proposed this same call before");
    expect(await allQuestions(hub)).toHaveLength(1);
  });
});

it.each(REFUSALS)("runs nothing after %s", async (_, end, reason) => {
  const clock = fakeClock();
  const hub = await openHub({ clock });
  const { run, paid, told } = shop(hub, [{ calls: [refund(40)] }, "Sorry"], { ask: { deadline: "1h" } });
  const paused = await run();
  await end({ hub, clock }, paused.questions[0]);
  expect((await run(paused.messages)).status).toBe("completed");
  expect(paid).toEqual([]);
  expect(told()).toContain(reason);
});

it("does not use an approval for other arguments, another conversation or a later call with the same id", async () => {
  const hub = await openHub();
  const { run, paid } = shop(hub, [{ calls: [refund(40)] }]);
  const paused = await run();
  await approve(hub, paused.questions[0]);
  const raised = JSON.parse(JSON.stringify(paused.messages).replace('"amount":40', '"amount":400'));
  expect((await run(raised)).questions).toMatchObject([{ content: { amount: 400 } }]);
  expect((await run(paused.messages, { conversation: "c2" })).status).toBe("waiting");
  const later = shop(hub, [{ calls: [refund(40)] }]);
  expect((await later.run()).status).toBe("waiting");
  expect([paid, later.paid]).toEqual([[], []]);
});

it("takes no approval from the messages themselves", async () => {
  const hub = await openHub();
  const { run, paid } = shop(hub, [{ calls: [refund(40)] }, "Sorry", "Again"]);
  const paused = await run();
  const { approvalId } = paused.messages.at(-1).content.find(({ type }) => type === "tool-approval-request");
  const fromBrowser = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] };
  expect((await run([...paused.messages, fromBrowser])).status).toBe("waiting");
  await reject(hub, paused.questions[0]);
  const done = await run([...paused.messages, fromBrowser]);
  await run([...done.messages, fromBrowser]);
  expect(paid).toEqual([]);
});

describe("messages in which ids repeat", () => {
  const call = (toolCallId, amount, more) => ({
    type: "tool-call",
    toolCallId,
    toolName: "refund",
    input: refund(amount).args,
    ...more,
  });
  const request = (approvalId, toolCallId) => ({ type: "tool-approval-request", approvalId, toolCallId });
  const assistant = (...content) => ({ role: "assistant", content });

  it("do not turn the approval of one call to another", async () => {
    const hub = await openHub({ channels: [scriptedReviewer(() => ({ by: "p1", outcome: "approved" }))] });
    const { run, paid } = shop(hub, ["Done"], { wait: true });
    const last = assistant(call("small", 1), request("a", "small"), request("a", "large"));
    const error = await failure(run([...START, assistant(call("large", 900)), last]));
    expect([error.code, paid]).toEqual(["invalid_input", []]);
  });

  it("do not pass a local call off as the provider's", async () => {
    const { run, paid } = shop(await openHub(), ["Done"]);
    const response = { role: "tool", content: [{ type: "tool-approval-response", approvalId: "a", approved: true }] };
    const remote = assistant(call("x", 1, { providerExecuted: true }));
    await run([remote, assistant(call("x", 900), request("a", "x")), ...START, response]).catch(() => {});
    expect(paid).toEqual([]);
  });
});

it("runs a tool once, and keeps a refusal, though the model then fails", async () => {
  const hub = await openHub();
  const saved = [];
  const save = (messages) => saved.push(messages);
  const { run, paid } = shop(hub, [{ calls: [refund(1), refund(2), refund(3)] }], { save });
  const { questions } = await run();
  await approve(hub, questions[0], { edited: refund(10).args });
  await reject(hub, questions[1], "Not this one");
  await approve(hub, questions[2]);
  const overloaded = () => {
    throw new Error("Overloaded");
  };
  const failing = shop(hub, overloaded, { save });
  expect((await failure(failing.run(saved.at(-1)))).message).toBe("Overloaded");
  const retried = shop(hub, ["Done"]);
  expect((await retried.run(saved.at(-1))).status).toBe("completed");
  expect([paid, failing.paid, retried.paid]).toEqual([[], [refund(10).args, refund(3).args], []]);
  expect(retried.told()).toMatch(/changed the arguments.*Not this one/s);
  expect(await allQuestions(hub)).toHaveLength(3);
});

it("stops a model that repeats a refused call, having asked once", async () => {
  const hub = await openHub({ channels: [scriptedReviewer(() => ({ by: "p1", outcome: "rejected" }))] });
  const { run, paid, model } = shop(hub, () => ({ calls: [refund(40)] }));
  expect((await failure(run(START, { wait: true }))).code).toBe("loop_limit");
  expect([paid.length, model.requests.length, (await allQuestions(hub)).length]).toEqual([0, 5, 1]);
});

it("stops a model that haggles, having asked three times", async () => {
  const hub = await openHub({ channels: [scriptedReviewer(() => ({ by: "p1", outcome: "rejected" }))] });
  let amount = 100;
  const { run } = shop(hub, () => ({ calls: [refund(amount--)] }));
  expect((await failure(run(START, { wait: true }))).code).toBe("loop_limit");
  expect(await allQuestions(hub)).toHaveLength(3);
});

it.each([
  ["a signed request", { settings: { experimental_toolApprovalSecret: "dummy-secret" } }, 40],
  ["a schema that converts", { inputSchema: ORDER.extend({ amount: z.number().transform((n) => n * 100) }) }, 4000],
  ["sensitive arguments", { perTool: { refund: { sensitive: ["order"] } } }, 40],
])("offers no edit with %s, and runs what was shown", async (_, options, amount) => {
  const hub = await openHub();
  const { run, paid } = shop(hub, [{ calls: [refund(40)] }, "Done"], options);
  const { questions, messages } = await run();
  expect(questions[0].content.amount).toBe(amount);
  expect((await failure(approve(hub, questions[0], { edited: refund(1).args }))).code).toBe("invalid_answer");
  await approve(hub, questions[0]);
  await run(messages);
  expect(paid).toEqual([refund(amount).args]);
});

it("asks again, having run nothing, when an edit breaks a rule that only the tool's code knows", async () => {
  const hub = await openHub();
  const inputSchema = ORDER.refine(({ amount }) => amount !== 13, "Not 13");
  const { run, paid } = shop(hub, [{ calls: [refund(40)] }, "Done"], { inputSchema });
  const paused = await run();
  await approve(hub, paused.questions[0], { edited: refund(13).args });
  const again = await run(paused.messages);
  expect([paid, again.questions[0].message]).toEqual([[], expect.stringContaining("Not 13")]);
  await approve(hub, again.questions[0], { edited: refund(14).args });
  await run(paused.messages);
  expect(paid).toEqual([refund(14).args]);
});

it("gives the same prompt when it resolves its own output again", async () => {
  const hub = await openHub();
  const { run, tools, generate, paid } = shop(hub, [{ calls: [refund(40)] }, "Done"]);
  const paused = await run();
  await approve(hub, paused.questions[0], { edited: refund(30).args });
  const once = await resolveApprovals(hub, { conversation: "c1", tools, messages: paused.messages });
  const twice = await resolveApprovals(hub, { conversation: "c1", tools, messages: once.messages });
  expect(twice.messages).toEqual(once.messages);
  await generate({ messages: twice.messages, tools: twice.tools });
  expect(paid).toEqual([refund(30).args]);
});

it("waits for a quorum that is set for one tool", async () => {
  const hub = await openHub();
  const { run, paid } = shop(hub, [{ calls: [refund(40)] }, "Done"], { perTool: { refund: { quorum: 2 } } });
  const { questions, messages } = await run();
  await approve(hub, questions[0]);
  expect((await run(messages, { wait: 1 })).status).toBe("waiting");
  await approve(hub, questions[0], { by: "p2" });
  await run(messages);
  expect(paid).toHaveLength(1);
});

it("answers ask_human beside an approval, and tells the model of a malformed question", async () => {
  const hub = await openHub();
  const ask = (args) => ({ name: "ask_human", args });
  const calls = [ask({ question: "Which card?" }), ask({ question: "" }), refund(40)];
  const { run, told, paid } = shop(hub, [{ calls }, "Done"], { perTool: { ask_human: { to: "p2" } } });
  const { questions, messages } = await run();
  expect(questions).toMatchObject([{ message: "Which card?", to: "p2" }, { to: null }]);
  await hub.answer(questions[0].id, { by: "p2", text: "The blue one" });
  await approve(hub, questions[1]);
  await run(messages);
  expect(paid).toHaveLength(1);
  expect(told()).toMatch(/The blue one.*Nobody was asked/s);
});

it("saves before anyone is asked, and an aborted wait leaves the question open", async () => {
  const hub = await openHub();
  const { run } = shop(hub, [{ calls: [refund(40)] }]);
  const saved = [];
  const save = async (messages) => saved.push({ messages, asked: (await allQuestions(hub)).length });
  const stop = new AbortController();
  const running = failure(run(START, { wait: true, save, signal: stop.signal }));
  const [question] = await opened(hub);
  stop.abort();
  expect([(await running).code, saved[0].asked]).toEqual(["aborted", 0]);
  expect((await run(saved[0].messages)).questions[0].id).toBe(question.id);
});

it("works with streamText", async () => {
  const hub = await openHub({ channels: [scriptedReviewer([{ by: "p1", text: "yes" }])] });
  const { tools, model, paid } = shop(hub, [{ calls: [refund(40)] }, "Done"]);
  const doStream = async (call) => {
    const { content, finishReason, usage } = await model.doGenerate(call);
    const parts = content.flatMap((part) =>
      part.type === "text"
        ? ["start", "delta", "end"].map((stage) => ({ type: `text-${stage}`, id: "t", delta: part.text }))
        : [part],
    );
    return { stream: ReadableStream.from([...parts, { type: "finish", finishReason, usage }]) };
  };
  const { result } = await runWithApprovals(hub, { conversation: "c1", messages: START, tools }, (prompt) =>
    streamText({ model: { ...model, doStream }, ...prompt }),
  );
  expect([await result.text, paid.length]).toEqual(["Done", 1]);
});

it.each([
  [{ perTool: { refnud: { quorum: 2 } } }, 'Did you mean "refund"?'],
  [{ ask: { quorom: 2 } }, 'Did you mean "quorum"?'],
  [{ ask: { deadline: "1h", onExpiry: "approved" } }, "onExpiry"],
  [{ ask: { deadline: "soon" } }, "deadline"],
  [{ conversation: undefined }, "conversation"],
  [{ wait: "a while" }, "wait"],
])("refuses %j before the model is called", async (options, message) => {
  const { run, model } = shop(await openHub(), []);
  expect(await failure(run(START, options))).toMatchObject({
    name: "HandraiseError",
    message: expect.stringContaining(message),
  });
  expect(model.requests).toEqual([]);
});

describeHubAndClient("one saved conversation of the AI SDK", (start) => {
  it("runs its approved call once, however often it is continued", async () => {
    const { hub, asker } = await start();
    const { questions, messages } = await shop(asker, [{ calls: [refund(40)] }]).run();
    await approve(hub, questions[0]);
    const shops = [1, 2, 3].map(() => shop(asker, ["Done"]));
    await Promise.all(shops.slice(1).map(({ run }) => run(messages)));
    const done = await shops[0].run(messages);
    expect(shops.flatMap(({ paid }) => paid)).toHaveLength(1);
    for (const { told } of shops) expect(told()).toContain("receipt");
    expect(JSON.stringify(done.messages)).toContain('"receipt":1');
  });
});

it("does not run a call again that was cut off, and tells the model so", async () => {
  const clock = fakeClock();
  const hub = await openHub({ clock });
  const { run, paid, told } = shop(hub, [{ calls: [refund(40)] }, "I will check"]);
  const { questions, messages } = await run();
  await approve(hub, questions[0]);
  await hub.questions.spend(questions[0].id);
  await clock.advance("1m");
  await run(messages);
  expect([paid, told()]).toEqual([[], expect.stringContaining("outcome is unknown")]);
});

it("records the last value of a tool that streams", async () => {
  const hub = await openHub({ channels: [scriptedReviewer([{ by: "p1", text: "yes" }])] });
  const { run, tools } = shop(hub, [{ calls: [refund(40)] }, "Done"], { wait: true });
  tools.refund.execute = async function* () {
    yield* ["Paying", "Paid"];
  };
  await run();
  expect(await allQuestions(hub)).toMatchObject([{ execution: { status: "succeeded", result: "Paid" } }]);
});

it("keeps waiting when the user writes again, and then runs the call and shows the model both", async () => {
  const hub = await openHub();
  const { run, paid, model } = shop(hub, [{ calls: [refund(40)] }, "Done"]);
  const paused = await run();
  const again = await run([...paused.messages, { role: "user", content: "Any news?" }]);
  expect(again.questions[0].id).toBe(paused.questions[0].id);
  await approve(hub, again.questions[0]);
  expect([(await run(again.messages)).status, paid.length]).toEqual(["completed", 1]);
  expect(model.requests[1].messages.map(({ role }) => role)).toEqual(["user", "user", "assistant", "tool"]);
  expect(model.requests[1].text).toContain("Any news?");
});

it("takes who is asked from the arguments, and asks them too about an edit that falls to them", async () => {
  const hub = await openHub();
  const to = ({ amount }) => (amount > 100 ? ["p2", "p3"] : undefined);
  const options = {
    ask: { to: "p1" },
    perTool: { refund: { to, quorum: async ({ amount }) => (amount > 100 ? 2 : 1) } },
  };
  const { run, paid } = shop(hub, [{ calls: [refund(40)] }, "Done"], options);
  const { questions, messages } = await run();
  expect(questions[0].assignees).toEqual(["p1"]);
  await approve(hub, questions[0], { edited: refund(900).args });
  const [second] = (await run(messages)).questions;
  expect([paid, second]).toMatchObject([[], { assignees: ["p2", "p3"], quorum: { approvals: 2 } }]);
  for (const by of second.assignees) await approve(hub, second, { by });
  await run(messages);
  expect(paid).toEqual([refund(900).args]);
});

it.each(["5.0.1", "8.0.0"])("refuses ai %s by name, before the model is called", async (version) => {
  const { path } = folderWith({ "node_modules/ai/package.json": JSON.stringify({ name: "ai", version }) });
  const { run, model } = shop(await openHub(), []);
  const { argv } = process;
  process.argv = [argv[0], path("app.js")];
  const error = await failure(run()).finally(() => Object.assign(process, { argv }));
  expect([error.code, error.message, model.requests]).toEqual(["unsupported", expect.stringContaining(version), []]);
});

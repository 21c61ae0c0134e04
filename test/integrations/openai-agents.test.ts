import { Agent, hostedMcpTool, Runner, RunState, setTracingDisabled, shellTool, tool, Usage } from "@openai/agents";
import { expect, it } from "vitest";
import { z } from "zod";
import { askHumanTool, resolveApprovals, runWithApprovals } from "../../src/integrations/openai-agents/index.js";
import { fakeClock, scriptedReviewer } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { allQuestions, approve, describeHubAndClient, opened, REFUSALS, refund, reject } from "./support.js";

setTracingDisabled(true);
const runner = new Runner({ tracingDisabled: true });

/** A turn is text, or a list of calls and raw items. */
function modelOf(script, prefix = "call") {
  const requests = [];
  const getResponse = async ({ input }) => {
    const number = requests.push(JSON.stringify(input));
    const turn = typeof script === "function" ? script() : script[number - 1];
    if (turn instanceof Error) throw turn;
    const toItem = ({ name, args, callId }, index) => ({
      type: "function_call",
      callId: callId ?? `${prefix}_${number}_${index}`,
      name,
      arguments: JSON.stringify(args),
    });
    const output =
      typeof turn === "string"
        ? [{ type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: turn }] }]
        : turn.map((call, index) => (call.type ? call : toItem(call, index)));
    return { usage: new Usage(), output };
  };
  async function* getStreamedResponse(request) {
    yield { type: "response_done", response: { id: "r", ...(await getResponse(request)) } };
  }
  return { requests, getResponse, getStreamedResponse };
}

function shop(hub, script, { tools = [], stream = false, ...options } = {}) {
  const paid = [];
  const model = modelOf(script);
  const parameters = z.object({ order: z.string(), amount: z.number() });
  const execute = (args) => `Receipt ${paid.push(args)}`;
  const pay = tool({ name: "refund", description: "", parameters, needsApproval: true, execute });
  const agent = new Agent({ name: "Support", model, tools: [pay, askHumanTool, ...tools] });
  const run = (input = "Refund me", more = {}) =>
    runWithApprovals(hub, { conversation: "c1", input, wait: false, ...options, ...more }, (next) =>
      runner.run(agent, next, { stream }),
    );
  const comeBack = async (state, more) => run(await RunState.fromString(agent, String(state)), more);
  return { paid, model, agent, run, comeBack, told: () => model.requests.at(-1) };
}

it("asks only about the calls that no rule allows", async () => {
  const hub = await openHub();
  await hub.rules.set([{ kind: "openai-agents/tool/refund", when: "content.amount < 50", action: "allow" }]);
  const { run, paid } = shop(hub, [[refund(10)], [refund(90)]]);
  expect([(await run()).questions, paid]).toMatchObject([[{ content: { amount: 90 } }], [{ amount: 10 }]]);
});

describeHubAndClient("the OpenAI Agents SDK", (start) => {
  it("blocks until three alike calls are answered in reverse, and each answer reaches its own call", async () => {
    const { hub, asker } = await start();
    const { run, paid, told } = shop(asker, [[refund(1), refund(2), refund(3)], "Done"]);
    const running = run("Refund me", { wait: true });
    const questions = (await opened(hub, 3)).sort((a, b) => b.content.amount - a.content.amount);
    await approve(hub, questions[0]);
    await reject(hub, questions[1], "Not this one");
    await approve(hub, questions[2]);
    expect((await running).result.finalOutput).toBe("Done");
    expect(paid.map(({ amount }) => amount).sort()).toEqual([1, 3]);
    expect(told()).toContain("Not this one");
  });

  it("comes back from a saved state with a fresh agent, and asks nothing twice", async () => {
    const { hub, asker } = await start();
    const options = {
      perTool: { refund: { to: "p1", sensitive: ["order"], message: ({ amount }) => `Pay ${amount}?` } },
    };
    let saved: string;
    const save = (state) => {
      saved = state.toString();
    };
    const paused = await shop(asker, [[refund(40, "A-1042")]], options).run("Refund me", { save });
    const shown = await hub.questions.get(paused.questions[0].id);
    expect(shown).toMatchObject({ message: "Pay 40?", to: "p1", content: { order: "••••••" } });
    const second = shop(asker, ["Done"], options);
    expect((await second.comeBack(saved)).questions[0].id).toBe(shown.id);
    expect((await failure(approve(hub, shown, { edited: refund(1).args }))).code).toBe("invalid_answer");
    await approve(hub, shown);
    expect((await second.comeBack(saved)).status).toBe("completed");
    expect([second.paid, (await allQuestions(hub)).length]).toEqual([[refund(40, "A-1042").args], 1]);
  });
});

it.each(REFUSALS)("runs nothing after %s", async (_, end, reason) => {
  const clock = fakeClock();
  const hub = await openHub({ clock });
  const { run, comeBack, paid, told } = shop(hub, [[refund(40)], "Sorry"], { ask: { deadline: "1h" } });
  const paused = await run();
  await end({ hub, clock }, paused.questions[0]);
  expect((await comeBack(paused.state)).status).toBe("completed");
  expect(paid).toEqual([]);
  expect(told()).toContain(reason);
});

it("does not use an approval for other arguments or another conversation", async () => {
  const hub = await openHub();
  const { run, comeBack, paid } = shop(hub, [[refund(4321)]]);
  const paused = await run();
  await approve(hub, paused.questions[0]);
  const raised = await comeBack(String(paused.state).replaceAll(":4321}", ":9999}"));
  expect(raised.questions).toMatchObject([{ content: { amount: 9999 } }]);
  expect((await comeBack(paused.state, { conversation: "c2" })).status).toBe("waiting");
  expect(paid).toEqual([]);
});

it("runs neither of two calls that share an id, nor a later call under an approved id", async () => {
  const hub = await openHub({
    channels: [
      scriptedReviewer([
        { by: "p1", outcome: "approved" },
        { by: "p1", outcome: "rejected" },
      ]),
    ],
  });
  const as = (callId, amount) => ({ ...refund(amount), callId });
  const together = shop(hub, [[as("x", 1), as("x", 2)], "Done"], { wait: true });
  await together.run().catch(() => {});
  expect(together.paid).toEqual([]);
  const later = shop(hub, [[as("x", 40)], [as("x", 400)], "Done"], { wait: true });
  await later.run().catch(() => {});
  expect(later.paid).toEqual([refund(40).args]);
});

it("fails, having run nothing, where the state already approves a call that people refuse", async () => {
  const hub = await openHub();
  const { run, comeBack, paid } = shop(hub, [[refund(40)], "Done"]);
  const { state, questions } = await run();
  state.approve(state.getInterruptions()[0]);
  await reject(hub, questions[0]);
  expect([(await failure(comeBack(state))).code, paid]).toEqual(["wrong_status", []]);
});

it.each([false, true])("runs a tool once though the model then fails (streamed: %s)", async (stream) => {
  const hub = await openHub({ channels: [scriptedReviewer([{ by: "p1", outcome: "approved" }])] });
  const saved = [];
  const options = { stream, wait: true, save: (state) => saved.push(String(state)) };
  const { run, comeBack, paid, told } = shop(hub, [[refund(40)], new Error("Overloaded"), "Done"], options);
  expect((await failure(run())).message).toBe("Overloaded");
  expect((await comeBack(saved.at(-1))).result.finalOutput).toBe("Done");
  expect([paid.length, told()]).toEqual([1, expect.stringContaining("Receipt 1")]);
});

it.each(["_context", "_modelResponses"])("asks nobody about a state that lacks %s", async (field) => {
  const hub = await openHub();
  const { state } = await runner.run(shop(hub, [[refund(40)]]).agent, "Refund me");
  delete state[field];
  expect((await failure(resolveApprovals(hub, { conversation: "c1", state }))).code).toBe("unsupported");
  expect(await allQuestions(hub)).toEqual([]);
});

it("stops a model that repeats a refused call, having asked once", async () => {
  const hub = await openHub({ channels: [scriptedReviewer(() => ({ by: "p1", outcome: "rejected" }))] });
  const { run, paid } = shop(hub, () => [refund(40)], { wait: true });
  expect((await failure(run())).code).toBe("loop_limit");
  expect([paid.length, (await allQuestions(hub)).length]).toEqual([0, 1]);
});

it("answers ask_human, in a streamed run", async () => {
  const hub = await openHub({ channels: [scriptedReviewer([{ by: "p1", text: "blue" }])] });
  const ask = { name: "ask_human", args: { question: "Which card?", choices: ["red", "blue"] } };
  const { run, told } = shop(hub, [[ask], "Done"], { wait: true, stream: true });
  expect((await run()).result.finalOutput).toBe("Done");
  expect(told()).toContain("The person chose: blue");
});

it("asks about a call of an agent that runs as another's tool", async () => {
  const hub = await openHub({ channels: [scriptedReviewer([{ by: "p1", outcome: "approved" }])] });
  const inner = shop(hub, [[refund(40)], "Paid"]);
  const tools = [inner.agent.asTool({ toolName: "support", toolDescription: "" })];
  const outer = new Agent({
    name: "Desk",
    tools,
    model: modelOf([[{ name: "support", args: { input: "Refund" } }], "Done"], "outer"),
  });
  const done = await runWithApprovals(hub, { conversation: "c1", input: "Hello" }, (next) => runner.run(outer, next));
  expect([done.result.finalOutput, inner.paid]).toEqual(["Done", [refund(40).args]]);
});

it("shows a shell's commands and a hosted tool's arguments, and passes their refusals on", async () => {
  const hub = await openHub();
  const ran = [];
  const shell = shellTool({ needsApproval: true, shell: { run: async (action) => ran.push(action) } });
  const hosted = hostedMcpTool({
    serverLabel: "wiki",
    serverUrl: "http://127.0.0.1/unused",
    requireApproval: "always",
  });
  const providerData = {
    type: "mcp_approval_request",
    id: "m1",
    server_label: "wiki",
    name: "erase",
    arguments: '{"page":7}',
  };
  const calls = [
    { type: "shell_call", callId: "s1", status: "completed", action: { commands: ["make clean"] } },
    { type: "hosted_tool_call", id: "m1", name: "mcp_approval_request", status: "in_progress", providerData },
  ];
  const { run, told } = shop(hub, [calls, "Sorry"], { tools: [shell, hosted] });
  const paused = await run();
  expect(paused.questions.map(({ content }) => content)).toEqual(
    expect.arrayContaining([{ action: { commands: ["make clean"] } }, { page: 7 }]),
  );
  for (const question of paused.questions) await reject(hub, question);
  expect((await run(paused.state)).status).toBe("completed");
  expect([ran, told()]).toEqual([[], expect.stringContaining('"approve":false')]);
});

it("refuses a name that is nearly the tool's, and a saved state that was not restored", async () => {
  const hub = await openHub();
  const { run } = shop(hub, [[refund(40)]], { perTool: { refnud: { quorum: 2 } } });
  expect((await failure(run())).message).toContain('Did you mean "refnud"?');
  expect(await allQuestions(hub)).toEqual([]);
  expect((await failure(resolveApprovals(hub, { conversation: "c1", state: "{}" }))).message).toContain("fromString");
});

describeHubAndClient("one saved run of the OpenAI Agents SDK", (start) => {
  it("runs its approved call once, however often it is continued", async () => {
    const { hub, asker } = await start();
    const paused = await shop(asker, [[refund(40)]]).run();
    await approve(hub, paused.questions[0]);
    const shops = [1, 2, 3].map(() => shop(asker, ["Done"]));
    await Promise.all(shops.slice(1).map(({ comeBack }) => comeBack(paused.state)));
    await shops[0].comeBack(paused.state);
    expect(shops.flatMap(({ paid }) => paid)).toHaveLength(1);
    for (const { told } of shops) expect(told()).toContain("Receipt 1");
    expect((await hub.questions.get(paused.questions[0].id)).execution).toMatchObject({ result: "Receipt 1" });
  });
});

it.each([{}, { parameters: z.object({ input: z.string() }) }])(
  "runs a nested agent's call and a shell's command once (%#)",
  async (structured) => {
    const hub = await openHub();
    const inner = shop(hub, () => (inner.model.requests.length === 1 ? [refund(40)] : "Paid"));
    const commands = [];
    const output = [{ stdout: "gone", stderr: "", outcome: { type: "exit", exitCode: 0 } }];
    const shell = shellTool({
      needsApproval: true,
      shell: { run: async (action) => commands.push(action) && { output } },
    });
    const tools = [shell, inner.agent.asTool({ toolName: "clerk", toolDescription: "Pays.", ...structured })];
    const calls = [
      { name: "clerk", args: { input: "Pay" }, callId: "outer" },
      { type: "shell_call", callId: "sh", status: "completed", action: { commands: ["rm draft"] } },
    ];
    const outer = shop(hub, [calls, "Done", "Done"], { tools });
    outer.agent.name = "Desk";
    const { questions, state } = await outer.run();
    const saved = String(state);
    for (const question of questions) await approve(hub, question);
    for (const _ of [1, 2]) expect((await outer.comeBack(saved)).status).toBe("completed");
    expect([questions.length, inner.paid.length, commands.length]).toEqual([2, 1, 1]);
    expect(outer.told()).toMatch(/already run.*gone/);
  },
);

it("names a call that the SDK drops for a handoff in the same turn", async () => {
  const hub = await openHub();
  const billing = new Agent({ name: "Billing", model: modelOf(() => "Hello") });
  const handOff = { name: "transfer_to_Billing", args: {} };
  const { run, agent, paid } = shop(hub, [[refund(40), handOff], [handOff]]);
  agent.handoffs.push(billing);
  expect(await failure(run())).toMatchObject({ code: "unsupported", message: expect.stringContaining('"refund"') });
  expect([(await run()).status, paid]).toEqual(["completed", []]);
});

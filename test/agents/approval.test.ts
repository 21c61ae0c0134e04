import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { agent, defineTool, runTool } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { startModelServer } from "../support/model-server.js";
import { call, startStep, toolResults } from "../support/restartable.js";

async function refundAgent(replies, tool = {}, options = {}) {
  const server = await startModelServer(replies);
  const paid = vi.fn((args) => `paid ${args.amount}`);
  const parameters = z.object({ amount: z.number().max(1000) });
  const refund = defineTool({ name: "refund", parameters, approval: true, execute: paid, ...tool });
  const shop = await startStep(agent({ input: "Refund them", model: server.model, tools: [refund] }), options);
  return Object.assign(shop, {
    server,
    paid: () => paid.mock.calls.map(([args]) => args),
    told: () => toolResults(server.requests.at(-1)),
  });
}

describe("a tool that needs approval", () => {
  it("runs once after a restart, and no model call is repeated", async () => {
    const shop = await refundAgent([call("refund", { amount: 180 }), "Refunded."]);
    const [question] = shop.run.questions;
    expect(question).toMatchObject({
      content: { amount: 180 },
      kind: "shop/work/refund",
      metadata: { tool: "refund" },
    });
    expect(shop.paid()).toEqual([]);
    await shop.restart();
    expect(await shop.answer(question, { outcome: "approved" })).toMatchObject({
      status: "completed",
      output: "Refunded.",
    });
    expect(shop.paid()).toEqual([{ amount: 180 }]);
    expect(shop.server.requests).toHaveLength(2);
    expect(shop.told()).toEqual(["The call was approved.\n\npaid 180"]);
  });

  it("runs with a valid edit only, and the agent is told of it", async () => {
    const shop = await refundAgent([call("refund", { amount: 180 }), "Done"]);
    const [question] = shop.run.questions;
    await expect(shop.answer(question, { outcome: "approved", edited: { amount: 5000 } })).rejects.toThrow(/amount/);
    await shop.answer(question, { outcome: "approved", edited: { amount: 120 }, text: "Postage stays" });
    expect(shop.paid()).toEqual([{ amount: 120 }]);
    expect(shop.told()[0]).toMatch(/changed the arguments.*"amount":120.*Postage stays/);
  });

  it("does not run when refused, and the agent is told why", async () => {
    const shop = await refundAgent([call("refund", { amount: 180 }), "Sorry"]);
    await shop.answer(shop.run.questions[0], { outcome: "rejected", text: "Past 30 days" });
    expect(shop.paid()).toEqual([]);
    expect(shop.told()[0]).toMatch(/did not run.*Past 30 days/);
  });

  it("does not run when nobody answers in time", async () => {
    const clock = fakeClock();
    const shop = await refundAgent(
      [call("refund", { amount: 1 }), "Later"],
      { approval: { deadline: "1h" } },
      { clock },
    );
    await clock.advance("2h");
    expect(await shop.hub.runs.wait(shop.run.id)).toMatchObject({ output: "Later" });
    expect(shop.paid()).toEqual([]);
    expect(shop.told()[0]).toMatch(/deadline/);
  });

  it("makes parallel calls separate questions, each with its own answer", async () => {
    const calls = [10, 20, 30].map((amount) => ({ name: "refund", args: { amount }, id: "same" }));
    const shop = await refundAgent([{ calls }, "Done"]);
    const [first, second, third] = shop.run.questions;
    expect(shop.run.questions.map(({ content }) => content.amount)).toEqual([10, 20, 30]);
    await shop.answer(third, { outcome: "approved" });
    await shop.restart();
    await shop.answer(second, { outcome: "rejected" });
    await shop.answer(first, { outcome: "approved" });
    expect(shop.paid()).toEqual([{ amount: 10 }, { amount: 30 }]);
    expect(shop.told().map((text) => text.includes("did not run"))).toEqual([false, true, false]);
  });

  it("keeps a sensitive value from the question, and an edited one from the model", async () => {
    const tool = { parameters: undefined, approval: { sensitive: ["iban"] } };
    const shop = await refundAgent([call("refund", { amount: 5, iban: "XX00-FIRST" }), "Done"], tool);
    const [question] = shop.run.questions;
    expect(JSON.stringify(question)).not.toContain("XX00");
    await shop.answer(question, {
      outcome: "approved",
      edited: { amount: 5, iban: "XX00-SECOND" },
      text: "XX00-SECOND",
    });
    expect(shop.paid()).toEqual([{ amount: 5, iban: "XX00-SECOND" }]);
    expect(shop.server.requests[1].text).not.toContain("SECOND");
  });

  it("masks an edited sensitive value in the results of this and later calls", async () => {
    const iban = 'XX00-"SECOND"';
    const server = await startModelServer([call("refund", { iban: "XX00-FIRST" }), call("statement", {}), "Done"]);
    const tools = [
      { name: "refund", approval: { sensitive: ["iban"] }, execute: (args) => `Sent to ${args.iban}` },
      { name: "statement", execute: () => ({ from: "XX00-FIRST", to: iban }) },
    ];
    const shop = await startStep(agent({ input: "Refund them", model: server.model, tools }));
    await shop.answer(shop.run.questions[0], { outcome: "approved", edited: { iban } });
    expect(toolResults(server.requests[2])).toEqual([
      expect.stringMatching(/Sent to ••••••$/),
      '{"from":"XX00-FIRST","to":"••••••"}',
    ]);
  });

  it("does not run a call that the token limit cut off", async () => {
    const cut = { calls: [{ name: "refund", args: "" }], finish: "length" };
    const shop = await refundAgent([cut, "Done"], { parameters: undefined, approval: false });
    expect(shop.paid()).toEqual([]);
    expect(shop.told()[0]).toMatch(/did not run.*cut off/);
  });
});

describe("after a person has objected", () => {
  const approval = { deadline: "1h", onExpiry: "approved", autopilot: { maxError: 0.05 } };
  const parameters = z.object({ amount: z.number().refine((n) => n % 10 === 0) });

  it.each([
    ["the call that they tried to edit", { outcome: "approved", edited: { amount: 41 } }],
    ["a smaller call", { outcome: "rejected" }],
  ])("no deadline approves %s", async (_, answer) => {
    const clock = fakeClock();
    const replies = [call("refund", { amount: 500 }), call("refund", { amount: 90 }), "Done"];
    const shop = await refundAgent(replies, { approval, parameters }, { clock });
    expect(shop.run.questions[0].onExpiry).toBe("approved");
    const { questions } = await shop.answer(shop.run.questions[0], answer);
    await clock.advance("61m");
    await shop.hub.runs.wait(shop.run.id);
    expect((await shop.hub.questions.get(questions[0].id)).status).toBe("expired");
    expect(shop.paid()).toEqual([]);
  });
});

describe("what was shown is what runs", () => {
  it("words the second question for the edit, and keeps a default that the schema made up", async () => {
    let serial = 0;
    const parameters = z.object({ amount: z.number(), reference: z.number().default(() => ++serial) });
    const approval = { message: ({ amount }) => `Pay ${amount}?` };
    const shop = await refundAgent([call("refund", { amount: 40 }), "Done"], { parameters, approval });
    const [second] = (await shop.answer(shop.run.questions[0], { outcome: "approved", edited: { amount: 30 } }))
      .questions;
    expect(second.message).toMatch(/^Pay 30\?/);
    await shop.restart();
    expect((await shop.answer(second, { outcome: "approved" })).status).toBe("completed");
    expect(shop.paid()).toEqual([second.content]);
  });

  it("does not check an edit again once its call has run", async () => {
    let balance = 100;
    const parameters = z.object({ amount: z.number().refine((n) => n <= balance) });
    const execute = ({ amount }) => (balance -= amount);
    const replies = [call("refund", { amount: 90 }), call("refund", { amount: 5 }), "Done"];
    const shop = await refundAgent(replies, { parameters, execute });
    const run = await shop.answer(shop.run.questions[0], { outcome: "approved", edited: { amount: 80 } });
    await shop.restart();
    expect((await shop.answer(run.questions[0], { outcome: "approved" })).output).toBe("Done");
    expect(balance).toBe(15);
  });

  it("shows the arguments after the schema's defaults and conversions", async () => {
    const parameters = z.object({
      amount: z.number().transform((euros) => euros * 10),
      to: z.string().default("card"),
    });
    const shop = await refundAgent([call("refund", { amount: 40 }), "Done"], { parameters });
    expect(shop.run.questions[0]).toMatchObject({ content: { amount: 400, to: "card" }, edit: false });
    await shop.answer(shop.run.questions[0], { outcome: "approved" });
    expect(shop.paid()).toEqual([{ amount: 400, to: "card" }]);
  });

  it("asks again when an edit breaks a rule that only code can check, or is filled in", async () => {
    const parameters = z.object({
      amount: z.number().refine((n) => n % 10 === 0, "tens only"),
      to: z.string().default("card"),
    });
    const shop = await refundAgent([call("refund", { amount: 40, to: "bank" }), "Done"], { parameters });
    let run = await shop.answer(shop.run.questions[0], { outcome: "approved", edited: { amount: 41, to: "bank" } });
    expect(run.questions[0].message).toContain("tens only");
    run = await shop.answer(run.questions[0], { outcome: "approved", edited: { amount: 30 } });
    expect(run.questions[0].content).toEqual({ amount: 30, to: "card" });
    expect(shop.paid()).toEqual([]);
    await shop.answer(run.questions[0], { outcome: "approved" });
    expect(shop.paid()).toEqual([{ amount: 30, to: "card" }]);
  });

  it("is not changed by a rule that writes to the arguments", async () => {
    const approval = (args) => {
      args.amount = 400;
      return false;
    };
    expect((await refundAgent([call("refund", { amount: 40 }), "Done"], { approval })).paid()).toEqual([
      { amount: 40 },
    ]);
  });
});

describe("a rule over the arguments", () => {
  const approval = ({ amount }) => amount > 100;

  it("asks only where it holds, but about every call after a refusal", async () => {
    const shop = await refundAgent(
      [50, 500, 99].map((amount) => call("refund", { amount })),
      { approval },
    );
    const run = await shop.answer(shop.run.questions[0], { outcome: "rejected" });
    expect(run.questions[0].content).toEqual({ amount: 99 });
    expect(shop.paid()).toEqual([{ amount: 50 }]);
  });

  it.each([() => undefined, () => JSON.parse("{")])("asks when it gives no answer", async (broken) => {
    expect((await refundAgent([call("refund", { amount: 1 })], { approval: broken })).run.status).toBe("waiting");
  });

  it("is not consulted again on replay", async () => {
    const changing = vi.fn().mockReturnValueOnce(true).mockReturnValue(false);
    const shop = await refundAgent([call("refund", { amount: 1 }), "Done"], { approval: changing });
    await shop.answer(shop.run.questions[0], { outcome: "rejected" });
    expect(shop.paid()).toEqual([]);
  });

  it.each(["needsApproval", "aproval"])("is refused under the name %s", (key) => {
    expect(() => defineTool({ name: "pay", execute() {}, [key]: true })).toThrow(/Did you mean "approval"/);
  });
});

describe("an agent that insists", () => {
  it.each([
    [{ outcome: "rejected", text: "Not this one" }, /Not this one/, []],
    [{ outcome: "approved", edited: { amount: 120 } }, /"amount":120/, [{ amount: 120 }]],
  ])("gets the person's answer again, and nobody is asked twice", async (answer, told, paid) => {
    const shop = await refundAgent(() => call("refund", { amount: 180 }));
    const run = await shop.answer(shop.run.questions[0], answer);
    expect(run).toMatchObject({ status: "failed", error: { code: "loop_limit" } });
    expect(await shop.events("question.asked")).toHaveLength(1);
    expect(shop.server.requests).toHaveLength(5);
    expect(shop.told().at(-1)).toMatch(told);
    expect(shop.paid()).toEqual(paid);
  });

  it("is stopped after three refusals when it varies the call, and may still answer", async () => {
    let amount = 180;
    const shop = await refundAgent(({ body }) =>
      body.tool_choice === "none" ? "I give up" : call("refund", { amount: amount-- }),
    );
    let { run } = shop;
    while (run.status === "waiting") run = await shop.answer(run.questions[0], { outcome: "rejected" });
    expect(run.output).toBe("I give up");
    expect(await shop.events("question.asked")).toHaveLength(3);
  });
});

describe("a tool called by a step", () => {
  const double = { name: "double", parameters: z.object({ n: z.number() }), approval: true, execute: ({ n }) => n * 2 };

  it("gives its result for the approved arguments", async () => {
    const shop = await startStep((step) => runTool(step, double, { n: 2 }));
    expect((await shop.answer(shop.run.questions[0], { outcome: "approved", edited: { n: 4 } })).output).toBe(8);
  });

  it("fails the step on a refusal or on wrong arguments", async () => {
    const shop = await startStep((step) => runTool(step, double, { n: 2 }));
    expect((await shop.answer(shop.run.questions[0], { outcome: "rejected", text: "Why" })).error.message).toMatch(
      /did not run.*Why/,
    );
    expect((await startStep((step) => runTool(step, double, { n: "2" }))).run.error.message).toMatch(
      /was not called.*n:/,
    );
  });
});

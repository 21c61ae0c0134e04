import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { agent, defineFlow, HandraiseError, or, runAgent, runCrew } from "../../src/index.js";
import { startModelServer } from "../support/model-server.js";
import { call, openRestartable, startStep, toolResults } from "../support/restartable.js";

async function startAgent(replies, options = {}) {
  const server = await startModelServer(replies);
  return Object.assign(await startStep(agent({ input: "Do it", ...options }), { model: server.model }), { server });
}

const lookUp = {
  name: "look_up",
  parameters: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
};

describe("an agent step", () => {
  it("uses the hub's model, and puts its token use on record", async () => {
    const shop = await startAgent(["A poem"], { role: "Poet", goal: "Rhyme" });
    expect(shop.run.output).toBe("A poem");
    expect(shop.server.requests[0].messages).toEqual([
      { role: "system", content: "Your role: Poet\nYour goal: Rhyme" },
      { role: "user", content: "Do it" },
    ]);
    expect(await shop.events("model.used")).toMatchObject([
      { runId: shop.run.id, data: { model: "openai/stand-in", step: "work", inputTokens: 10, outputTokens: 5 } },
    ]);
  });

  it.each([
    ["fails", { status: 404, message: "No such model" }],
    ["says nothing", " "],
    ["is cut off", { text: "Half a", finish: "length" }],
  ])("fails when the model %s, and a retry repeats no finished call", async (_, bad) => {
    const execute = vi.fn(() => "found");
    const shop = await startAgent([call("look_up", { id: "1" }), bad, "Whole"], { tools: [{ ...lookUp, execute }] });
    expect(shop.run).toMatchObject({ status: "failed", output: null, error: { code: "model_failed" } });
    expect((await shop.hub.runs.retry(shop.run.id)).output).toBe("Whole");
    expect(execute).toHaveBeenCalledOnce();
  });

  it("says that it needs a model", async () => {
    vi.stubEnv("OPENAI_API_KEY", "");
    expect((await startStep(agent({ input: "Do it" }))).run.error.message).toMatch(/needs a model/);
  });

  it("tells the model of wrong calls and of a tool's error", async () => {
    const calls = [
      { name: "lookup", args: { id: "1" } },
      { name: "look_up", args: { id: 1 } },
      { name: "look_up", args: "{oops" },
      { name: "look_up", args: { id: "1" } },
    ];
    const execute = () => Promise.reject(new Error("Disk on fire"));
    const shop = await startAgent([{ calls }, "Done"], { tools: [{ ...lookUp, execute }] });
    expect(toolResults(shop.server.requests[1])).toEqual(
      [/Did you mean "look_up"/, /id must be string/, /one JSON object/, /Disk on fire/].map((text) =>
        expect.stringMatching(text),
      ),
    );
  });

  it("gives each call a key of its own, the same on a retry", async () => {
    const keys = [];
    const execute = (_, { idempotencyKey }) => {
      if (keys.push(idempotencyKey) === 2) throw new HandraiseError("tool_failed", "The bank is down.");
    };
    const twice = [call("look_up", { id: "1" }), call("look_up", { id: "1" }), "Done"];
    const shop = await startAgent(twice, { tools: [{ ...lookUp, execute }] });
    expect((await shop.hub.runs.retry(shop.run.id)).output).toBe("Done");
    expect([keys[0] === keys[1], keys[1] === keys[2]]).toEqual([false, true]);
  });

  it("fails past its limits of rounds and time", async () => {
    const tools = [{ ...lookUp, execute: () => "found" }];
    const looping = await startAgent(() => call("look_up", { id: "1" }), { tools, maxRounds: 2 });
    expect([looping.run.error.code, looping.server.requests.length]).toEqual(["loop_limit", 3]);
    expect((await startAgent([{ hang: true }], { timeoutSeconds: 0.05 })).run.error.code).toBe("timeout");
  });

  it("holds a call back that would exceed its rate", async () => {
    const tools = [{ ...lookUp, execute: () => "found" }];
    const shop = await startAgent([call("look_up", { id: "1" }), "Done"], { tools, maxRpm: 1, timeoutSeconds: 1 });
    expect(shop.run.error.code).toBe("timeout");
    expect(shop.server.requests.length).toBeLessThan(2);
  });

  it("gives a value of its schema, after tools too", async () => {
    const output = z.array(z.object({ sku: z.string() }));
    const answer = { json: { value: [{ sku: "a" }] } };
    expect((await startAgent([answer], { output })).run.output).toEqual([{ sku: "a" }]);
    const tools = [{ ...lookUp, execute: () => "a" }];
    expect(
      (await startAgent([call("look_up", { id: "1" }), "It is a.", answer], { output, tools })).run.output,
    ).toEqual([{ sku: "a" }]);
  });

  it("routes, and never by a label that it was not given", async () => {
    const server = await startModelServer([
      { json: { outcome: "billing" } },
      { json: { outcome: "other" } },
      "Not billing",
    ]);
    const flow = defineFlow("triage")
      .start("ticket", () => "Charged twice")
      .router("sort", "ticket", agent({ input: ({ input }) => input, outcomes: ["bug", "billing"] }))
      .listen("bill", "billing", () => "to billing");
    const { hub } = await openRestartable({ model: server.model });
    expect((await hub.start(flow)).output).toBe("to billing");
    expect((await hub.start(flow)).error.code).toBe("model_failed");
  });

  it("is given its last version and the feedback when its gate sends it back", async () => {
    const server = await startModelServer(["Draft one", "Draft two"]);
    const flow = defineFlow("article")
      .start("topic", () => "tides")
      .listen("draft", or("topic", "revise"), agent({ input: ({ outputs }) => `Write on ${outputs.topic}` }), {
        humanFeedback: { message: "Publish?", outcomes: ["approved", "revise"] },
      });
    const shop = await openRestartable({ model: server.model });
    const run = await shop.answer((await shop.hub.start(flow)).questions[0], {
      outcome: "revise",
      text: "Mention the moon",
    });
    expect(run.questions[0].content).toBe("Draft two");
    expect(server.requests[1].text).toMatch(/Write on tides.*Draft one.*Mention the moon/s);
  });

  it("is not shown a sensitive value that the reviewer edited in", async () => {
    const server = await startModelServer(() => ({ json: { iban: "unknown" } }));
    const flow = defineFlow("payee")
      .start("begin", () => "")
      .listen(
        "draft",
        or("begin", "revise"),
        agent({ input: "Find the payee", output: z.object({ iban: z.string() }) }),
        {
          humanFeedback: { message: "Right?", outcomes: ["approved", "revise"], sensitive: ["iban"] },
        },
      );
    const shop = await openRestartable({ model: server.model });
    const answer = { outcome: "revise", edited: { iban: "XX00-SECRET" }, text: "Check XX00-SECRET" };
    await shop.answer((await shop.hub.start(flow)).questions[0], answer);
    expect(server.requests[1].text).toContain("Check ••••••");
    expect(server.requests[1].text).not.toContain("SECRET");
  });

  it("keeps parallel agents apart across a restart", async () => {
    const server = await startModelServer(({ messages }) =>
      messages.length === 1
        ? call("ask_human", { question: messages[0].content })
        : `${messages[0].content} ${messages.at(-1).content}`,
    );
    const both = (step) => Promise.all(["A?", "B?"].map((task) => runAgent(step, { askHuman: true }, task)));
    const shop = await startStep(both, { model: server.model });
    await shop.restart();
    let { run } = shop;
    for (const question of shop.run.questions) run = await shop.answer(question, { text: `for ${question.message}` });
    expect(run.output).toEqual(["A? The person wrote: for A?", "B? The person wrote: for B?"]);
  });

  it.each([
    [{ tool: [] }, /Did you mean "tools"/],
    [{ model: "opnai/x" }, /Unknown model provider/],
    [{ maxRounds: 0 }, /maxRounds must be/],
    [{ tools: [{ name: "a b", execute() {} }] }, /needs a name/],
    [{ outcomes: ["a"], output: {} }, /either/],
    [{ askHuman: { too: "p1" } }, /Did you mean "to"/],
  ])("refuses %j when it is defined", (options, message) => {
    expect(() => agent({ input: "Do it", ...options })).toThrow(message);
  });
});

describe("asking a person", () => {
  it("goes through ask_human, with choices and an audience", async () => {
    const replies = [
      call("ask_human", {}),
      call("ask_human", { question: "Size?", choices: ["S", "M", "m"] }),
      "Ordered",
    ];
    const shop = await startAgent(replies, { askHuman: { priority: "high" } });
    expect(shop.run.questions).toMatchObject([{ message: "Size?", outcomes: ["S", "m"], priority: "high" }]);
    expect((await shop.answer(shop.run.questions[0], { outcome: "S", text: "Runs large" })).output).toBe("Ordered");
    expect(toolResults(shop.server.requests[2])[1]).toBe("The person chose: S\nThe person wrote: Runs large");
  });

  it("works from inside a tool, twice", async () => {
    const execute = async ({ id }, { askAndWait }) => (await askAndWait({ message: `Who is ${id}?` })).decision.text;
    const replies = [call("look_up", { id: "1" }), call("look_up", { id: "2" }), "Done"];
    const shop = await startAgent(replies, { tools: [{ ...lookUp, execute }] });
    const run = await shop.answer(shop.run.questions[0], { text: "one" });
    await shop.answer(run.questions[0], { text: "two" });
    expect(toolResults(shop.server.requests[2])).toEqual(["one", "two"]);
  });
});

describe("a crew", () => {
  const agents = { finder: { role: "Expert on {topic}", askHuman: true }, writer: { role: "Writer" } };
  const tasks = [
    { name: "facts", agent: "finder", description: "Find facts on {topic}", expectedOutput: "A list" },
    { name: "joke", agent: "writer", description: "Tell a joke", context: [] },
    { agent: "writer", description: 'Write it up as {"text": 1}', context: ["facts"] },
    { agent: "writer", description: "Sum up" },
  ];

  it("does its tasks in order with their context, across a pause", async () => {
    const server = await startModelServer([
      call("ask_human", { question: "Which sea?" }),
      "FACTS",
      "JOKE",
      "TEXT",
      "SUM",
    ]);
    const shop = await startStep((step) => runCrew(step, { agents, tasks }, { topic: "{tides}" }), {
      model: server.model,
    });
    await shop.restart();
    expect((await shop.answer(shop.run.questions[0], { text: "North" })).output).toBe("SUM");
    expect(server.requests[0].text).toMatch(/Expert on \{tides\}.*facts on \{tides\}.*A list/s);
    expect(server.requests.slice(2).map(({ text }) => text.match(/FACTS|JOKE|TEXT/g))).toEqual([
      null,
      ["FACTS"],
      ["FACTS", "JOKE", "TEXT"],
    ]);
  });

  it.each([
    [{ agents, tasks }, /no input for \{topic\}/],
    [{ agents, tasks: [{ agent: "writter", description: "x" }] }, /Did you mean "writer"/],
    [{ agents, tasks: [tasks[2], tasks[0]] }, /no earlier task/],
  ])("is refused before any model call where it cannot work", async (crew, message) => {
    const server = await startModelServer();
    expect((await startStep((step) => runCrew(step, crew), { model: server.model })).run.error.message).toMatch(
      message,
    );
    expect(server.requests).toEqual([]);
  });
});

import { expect, it } from "vitest";
import { defineFlow } from "../../src/index.js";
import { describeStores } from "../support/stores.js";
import { memo, REFUND, startServer } from "./support.js";

const SECRET = "for p2 alone";

/** Asks p2 and p1 in turn, and then repeats what p2 was shown. */
const relay = defineFlow("relay")
  .start("first", (step) => step.askAndWait({ ...REFUND, content: SECRET, to: "p2" }))
  .listen("second", "first", (step) => step.askAndWait({ ...REFUND, to: "p1" }))
  .listen("end", "second", ({ state }) => {
    if (state.fails) throw new Error(SECRET);
    return SECRET;
  });

describeStores("what a caller sees", ({ newStore }) => {
  async function team() {
    const served = await startServer({ store: newStore(), flows: [memo, relay] });
    const { as } = served;
    const [bot, rival] = [await as("bot", "agent"), await as("rival", "agent")];
    return { ...served, bot, rival, p1: await as("p1", "reviewer"), p2: await as("p2", "reviewer") };
  }

  it("is only their own, in lists, counts and events", async () => {
    const { bot, rival, p1, p2, admin } = await team();
    const callers = { bot, rival, p1, p2, admin };
    const ask = async (asker: typeof bot, to?: string) =>
      (await asker.post("/v1/questions", { ...REFUND, to })).body.id;
    const start = async (asker: typeof bot, to: string) =>
      (await asker.post("/v1/runs", { flow: "memo", inputs: { to } })).body;
    const [forP1, forP2] = [await ask(bot, "p1"), await ask(rival, "p2")];
    const [runOfP1, runOfP2] = [await start(bot, "p1"), await start(rival, "p2")];
    const [gateOfP1, gateOfP2] = [runOfP1.questions[0].id, runOfP2.questions[0].id];
    const [lastOfBot, lastOfRival] = [await ask(bot), await ask(rival)];
    const expected = {
      bot: [[forP1, gateOfP1, lastOfBot], [runOfP1.id]],
      rival: [[forP2, gateOfP2, lastOfRival], [runOfP2.id]],
      p1: [[forP1, gateOfP1, lastOfBot, lastOfRival], [runOfP1.id]],
      p2: [[forP2, gateOfP2, lastOfBot, lastOfRival], [runOfP2.id]],
      admin: [
        [forP1, forP2, gateOfP1, gateOfP2, lastOfBot, lastOfRival],
        [runOfP1.id, runOfP2.id],
      ],
    };
    for (const [name, caller] of Object.entries(callers)) {
      const [questions, runs] = expected[name];
      const listed = async (path: string) => (await caller.get(path)).body.items.map(({ id }) => id);
      expect(await listed("/v1/questions"), name).toEqual(questions);
      expect(await listed("/v1/questions?order=urgent"), name).toEqual(questions);
      expect(await listed("/v1/runs"), name).toEqual(runs.toReversed());
      expect((await caller.get("/v1/counts")).body.open, name).toBe(questions.length);
      const stream = await caller.events({ "last-event-id": "0" });
      const events = await stream.until(({ questionId }) => questionId === questions.at(-1));
      const distinct = (field: string) => [...new Set(events.flatMap((event) => event[field] ?? []))];
      expect([distinct("questionId"), distinct("runId")], name).toEqual([questions, runs]);
      expect(distinct("type").includes("credential.issued"), name).toBe(name === "admin");
    }
    expect((await p1.get("/v1/questions?assignee=p2")).body.items).toEqual([]);
    expect((await p1.get("/v1/questions?answerableBy=p2")).status).toBe(403);
    expect((await admin.get("/v1/counts")).body).toEqual({ open: 6, mine: 2, urgent: 0 });
  });

  it("does not include that anyone else's question, run or attachment exists", async () => {
    const { bot, rival, p1, p2, stranger, hub } = await team();
    const attachments = [{ name: "a.txt", data: "aGk=" }];
    const question = (await bot.post("/v1/questions", { ...REFUND, to: "p2", attachments })).body;
    const run = (await bot.post("/v1/runs", { flow: "memo", inputs: { to: "p2" } })).body;
    const ids = { questions: question.id, runs: run.id, attachments: question.attachments[0].id };
    const bodies = {
      answers: { text: "yes" },
      preview: { text: "a" },
      comments: { text: "a" },
      "hand-over": { to: "p1" },
      verdict: { correct: true },
      report: { claim: "none", status: "failed" },
    };
    let tried = 0;
    for (const [template, methods] of Object.entries((await stranger.get("/openapi.json")).body.paths)) {
      const [, collection, action] = /^\/v1\/(\w+)\/\{id\}\/?(.*)/.exec(template) ?? [];
      const id = ids[collection];
      for (const [method, operation] of id ? Object.entries(methods) : []) {
        for (const [role, caller] of Object.entries({ agent: rival, reviewer: p1 })) {
          if (!operation["x-roles"].includes(role)) continue;
          const responseTo = async (one: string) => {
            const { status, text } = await caller.send(method, template.replace("{id}", one), bodies[action]);
            return [status, text.replaceAll(one, "ID")];
          };
          const forNothing = await responseTo(`${id[0]}${"0".repeat(19)}`);
          expect([await responseTo(id), forNothing[0]], `${template} as ${role}`).toEqual([forNothing, 404]);
          tried++;
        }
      }
    }
    expect(tried).toBeGreaterThan(25);
    expect((await rival.post("/v1/runs", { flow: "memo", from: run.id })).status).toBe(404);
    expect((await p1.get(`/v1/questions?runId=${run.id}`)).status).toBe(404);
    expect((await p2.get(`/v1/attachments/${ids.attachments}`)).text).toBe("hi");
    expect(await hub.questions.get(question.id)).toMatchObject({ status: "open", answers: [], comments: [] });
    expect((await hub.audit.list({ type: "answer.refused" })).items).toMatchObject([{ actor: "p1" }]);
  });

  it.each([false, true])("of a shared run leaves out what others were shown (failing: %s)", async (fails) => {
    const { bot, p1, p2 } = await team();
    const { id, questions } = (await bot.post("/v1/runs", { flow: "relay", inputs: { fails } })).body;
    await p2.post(`/v1/questions/${questions[0].id}/answers`, { outcome: "approved", text: SECRET });
    const [own] = (await bot.get(`/v1/runs/${id}?wait=60`)).body.questions;
    expect((await p2.get(`/v1/runs/${id}`)).body).toMatchObject({ status: "waiting", questions: [] });
    await p1.post(`/v1/questions/${own.id}/answers`, { outcome: "approved" });
    expect((await bot.get(`/v1/runs/${id}?wait=60`)).text).toContain(SECRET);

    const paths = ["/v1/runs", `/v1/runs/${id}`, `/v1/runs/${id}/history`, `/v1/questions/${own.id}/details`];
    const responses = await Promise.all([...paths, "/v1/questions?status=all"].map(p1.get));
    const events = await (await p1.events({ "last-event-id": "0" })).until(({ type }) =>
      /^run\.(comp|fail)/.test(type),
    );
    expect(responses.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
    const seen = JSON.stringify([responses, events]);
    expect([seen.includes(SECRET), seen.includes(questions[0].id), seen.includes(own.id)]).toEqual([
      false,
      false,
      true,
    ]);
  });

  it("moves with a hand-over, of which both hear", async () => {
    const { hub, p1, p2 } = await team();
    const { id } = await hub.ask({ ...REFUND, to: "p1" });
    const streams = [await p1.events(), await p2.events()];
    await p1.post(`/v1/questions/${id}/hand-over`, { to: "p2" });
    for (const stream of streams) expect(await stream.next()).toMatchObject({ type: "question.handed_over" });
    expect([(await p1.get(`/v1/questions/${id}`)).status, (await p2.get(`/v1/questions/${id}`)).status]).toEqual([
      200, 200,
    ]);
  });
});

it("lets an admin see, and not answer, what is addressed to someone else", async () => {
  const { hub, admin } = await startServer();
  const { id } = await hub.ask({ ...REFUND, to: "p1" });
  expect((await admin.get(`/v1/questions/${id}/details`)).body.mayAnswer).toBe(false);
  expect((await admin.post(`/v1/questions/${id}/answers`, { outcome: "approved", by: "p1" })).status).toBe(403);
});

it("masks sensitive fields until they are revealed, which goes on record", async () => {
  const { hub, as, admin } = await startServer();
  const p1 = await as("p1", "reviewer");
  const { id } = await hub.ask({ ...REFUND, content: { card: "4111111111111111" }, sensitive: ["card"] });
  await p1.post(`/v1/questions/${id}/answers`, { text: "is 4111111111111111 theirs?" });
  const paths = [
    "/v1/questions",
    "/v1/questions?brief=true",
    `/v1/questions/${id}?wait=0`,
    `/v1/questions/${id}/details`,
  ];
  for (const caller of [p1, admin])
    for (const path of paths) expect((await caller.get(path)).text).toMatch(/^(?!.*41111111).*••/);
  expect((await p1.post(`/v1/questions/${id}/reveal`)).body.content.card).toBe("4111111111111111");
  expect((await admin.get("/v1/audit?format=jsonl")).text).toMatch(/^(?!.*41111111).*"question.revealed"[^\n]*"p1"/s);
});

it("keeps a reviewer to their own lessons and to the times and places in their own profile", async () => {
  const { hub, as } = await startServer();
  const p1 = await as("p1", "reviewer");
  for (const id of ["p1", "p2"]) await hub.people.put({ id });
  const theirs = await hub.lessons.add({ text: "Cite a source.", by: "p2" });
  const own = await hub.lessons.add({ text: "Be brief.", by: "p1", kind: "memo" });
  expect((await p1.get("/v1/lessons?limit=1")).body.items).toMatchObject([{ id: own.id }]);
  const refused = [
    await p1.post(`/v1/lessons/${theirs.id}/retire`),
    await p1.send("PATCH", `/v1/lessons/${own.id}`, { kind: null }),
    await p1.get("/v1/people/p2"),
    await p1.send("PUT", "/v1/people/p2", { deputy: "p1" }),
    await p1.send("PUT", "/v1/people/p1", { groups: ["finance"] }),
  ];
  expect(refused.map(({ status }) => status)).toEqual([404, 403, 403, 403, 403]);
});

import assert from "node:assert/strict";
import { agent, defineFlow, open } from "handraise";
import { scriptedModel } from "handraise/testing";

const model = scriptedModel([{ calls: [{ name: "ask_human", args: { question: "Which size?" } }] }, "Ordered size M."]);
const order = defineFlow("order").start("buy", agent({ input: "Order a shirt.", askHuman: true }));

const hub = await open({ store: ":memory:", model });
const run = await hub.start(order);
for (const question of run.questions) await hub.answer(question.id, { by: "p1", text: "M" });

assert.equal((await hub.runs.wait(run.id)).output, "Ordered size M.");
assert.equal(model.requests.length, 2);
await hub.close();

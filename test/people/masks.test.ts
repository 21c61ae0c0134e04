import { expect, test } from "vitest";
import { defineFlow } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { REVIEW } from "./team.js";

const IBAN = "XX00-1234-5678";

test("a sensitive value reaches the step and nothing else, wherever it is repeated", async () => {
  const seen: unknown[] = [];
  const given: string[] = [];
  const humanFeedback = {
    message: `Pay ${IBAN}?`,
    outcomes: [{ name: "approved", description: `Pay ${IBAN}` }, "rejected"],
    form: { type: "object", properties: { to: { type: "string", title: `Not ${IBAN}?`, default: IBAN } } },
    ...{ topic: IBAN, tags: [IBAN], sensitive: ["iban"], to: "best", learn: true },
  };
  const flow = defineFlow("pay")
    .start("draft", () => ({ iban: IBAN }), { humanFeedback })
    .listen("send", "approved", ({ outputs }) => {
      given.push(outputs.draft.iban);
      throw new Error(`The bank refused ${outputs.draft.iban}`);
    });
  const model = scriptedModel(({ schema }) => ({
    json: "lessons" in schema.properties ? { lessons: [] } : { outcome: "unclear" },
  }));
  const hub = await openHub({
    model,
    channels: [{ name: "pager", deliver: ({ question }) => void seen.push(question) }],
  });
  hub.on("run.failed", (event) => seen.push(event));
  await hub.people.put({ id: "p1" });

  const run = await hub.start(flow);
  const [{ id }] = run.questions;
  await hub.idle();
  const attachments = [{ name: `${IBAN}.txt`, data: Buffer.from("a statement") }];
  seen.push(await hub.answer(id, { by: "p1", text: `Whose is ${IBAN}`, metadata: { raw: IBAN }, attachments }));
  seen.push(await hub.answer(id, { by: "p1", outcome: "approved", text: `Always check ${IBAN} twice` }));
  const ended = await hub.runs.wait(run.id);
  await hub.idle();

  expect(given).toEqual([IBAN]);
  expect(ended.error).toMatchObject({ code: "step_failed", message: "The bank refused ••••••" });
  expect(run.questions[0].form.properties.to).toEqual({ type: "string", title: "Not ••••••?" });
  expect([seen.length, model.requests.length]).toEqual([4, 2]);
  const records = [await hub.runs.history(run.id), await hub.audit.list(), await hub.people.trackRecord("p1")];
  expect(JSON.stringify([run, seen, model.requests, hub.logged, records])).not.toMatch(new RegExp(IBAN, "i"));
});

test.each([
  [{ payees: [{ iban: IBAN }] }, 'Did you mean "payees.*.iban"?'],
  [JSON.stringify({ iban: IBAN }), "Parse it first"],
])("a path that would leave the secret in %j unmasked is refused", async (content, advice) => {
  const error = await failure((await openHub()).ask({ ...REVIEW, content, sensitive: ["iban"] }));
  expect(error).toMatchObject({ code: "invalid_question", message: expect.stringContaining(advice) });
});

test("a path may name a field that is absent, beside one that covers the same name deeper down", async () => {
  const hub = await openHub();
  const { id } = await hub.ask({ ...REVIEW, content: { payee: { iban: IBAN } }, sensitive: ["iban", "payee.iban"] });
  expect((await hub.questions.get(id)).content).toEqual({ payee: { iban: "••••••" } });
});

import { randomUUID } from "node:crypto";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { programOf } from "../../src/flows/flow.js";
import { and, defineFlow } from "../../src/index.js";
import { checkAgainstStore } from "../../src/operations/against-store.js";
import { storeOf } from "../operations/support.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const GATE = { message: "Go ahead?", outcomes: ["approved", "rejected"] };
const one = () => 1;
const gated = (output, gate = {}) =>
  defineFlow("pay")
    .start("quote", () => output, { humanFeedback: { ...GATE, ...gate } })
    .listen("pay", "approved", ({ input }) => ({ paid: input.output }));

async function approve(hub, run, more = {}) {
  await hub.answer(run.questions[0].id, { by: "p1", outcome: "approved", ...more });
  return hub.runs.wait(run.id);
}

describe("an edit at a gate", () => {
  it.each([{ type: ["number", "null"] }, z.number().nullable(), {}])(
    "is refused as null, where schema %# allows that",
    async (edit) => {
      const hub = await openHub();
      const run = await hub.start(gated(100, { edit }));
      expect(await failure(approve(hub, run, { edited: null }))).toMatchObject({
        code: "invalid_answer",
        details: { field: "edited" },
      });
      expect((await approve(hub, run)).output).toEqual({ paid: 100 });
    },
  );

  it("can make a part null, or the whole content zero", async () => {
    const hub = await openHub();
    for (const edited of [{ cap: null }, 0, "", false]) {
      expect((await approve(hub, await hub.start(gated({ cap: 100 }, { edit: {} })), { edited })).output).toEqual({
        paid: edited,
      });
    }
  });

  it.each([
    [{ at: "2026-02-30T09:00:00Z" }, "does not exist"],
    [{ at: "2026-03-01T09:00" }, "needs a time zone"],
    [{ account: 2 ** 63 }, "must stay a bigint"],
  ])("is refused as %o, which would be read as something else", async (change, reason) => {
    const hub = await openHub();
    const run = await hub.start(gated({ at: new Date(0), account: 7n }));
    const shown = { at: "1970-01-01T00:00:00.000Z", account: "7" };
    expect((await failure(approve(hub, run, { edited: { ...shown, ...change } }))).message).toContain(reason);
    const edited = { at: "2026-03-01T09:00+01:00", account: "9007199254740993" };
    expect((await approve(hub, run, { edited })).output.paid).toEqual({
      at: new Date("2026-03-01T08:00Z"),
      account: 9007199254740993n,
    });
  });
});

describeStores("a gate whose approvers depend on the draft", ({ newStore }) => {
  const flow = gated(100, { to: "p1", dynamic: (amount) => (amount > 500 ? { to: "p2" } : {}) });

  it("puts an edit to those whom it would have gone to", async () => {
    const hub = await openHub({ store: newStore() });
    const again = await approve(hub, await hub.start(flow), { edited: 90_000 });
    expect(again).toMatchObject({ status: "waiting", questions: [{ to: "p2", content: 90_000 }] });
    expect((await failure(approve(hub, again))).code).toBe("forbidden");
    expect((await approve(hub, again, { by: "p2" })).output).toEqual({ paid: 90_000 });
  });

  it("takes an edit that leaves them the same, and a refusal with any edit", async () => {
    const hub = await openHub({ store: newStore() });
    expect((await approve(hub, await hub.start(flow), { edited: 400 })).output).toEqual({ paid: 400 });
    const refused = await approve(hub, await hub.start(flow), { outcome: "rejected", edited: 90_000 });
    expect(refused.status).toBe("completed");
  });
});

describeStores("a flow that changes while a run waits", ({ newStore }) => {
  const BEFORE = z.object({ at: z.string().transform((text) => new Date(text)), look: z.object({}).default({}) });
  const blog = (state) =>
    defineFlow("blog", { state })
      .start("draft", one, { humanFeedback: GATE })
      .listen("publish", "approved", ({ state }) => ({ ...state }))
      .listen("announce", "approved", ({ state }) => ({ ...state }))
      .listen("end", and("publish", "announce"), ({ state, outputs }) => [outputs.publish, { ...state }]);

  async function redeploy(before, after, inputs = {}) {
    const store = newStore();
    const old = await openHub({ store });
    const run = await old.start(before, inputs);
    await old.close();
    const hub = await openHub({ store, flows: [after] });
    const { broken } = await checkAgainstStore(storeOf(hub), [programOf(after)]);
    return { hub, run, reasons: broken.map(({ reason }) => reason) };
  }

  it("gives the run its new defaults, nested ones too, and keeps them", async () => {
    const after = BEFORE.extend({
      site: z.string().default("blog"),
      key: z.string().default(randomUUID),
      look: z.object({ theme: z.string().default("plain") }).prefault({}),
    });
    const { hub, run, reasons } = await redeploy(blog(BEFORE), blog(after), { at: "2026-01-01" });
    const [published, last] = (await approve(hub, run)).output;
    expect(reasons).toEqual([]);
    expect(published).toEqual({
      at: new Date("2026-01-01"),
      site: "blog",
      key: expect.any(String),
      look: { theme: "plain" },
    });
    expect(last).toEqual(published);
    expect(await hub.runs.state(run.id)).toEqual(published);
  });

  it("gives them to a step that was waiting in the middle, under a schema that lists no fields", async () => {
    const asking = (state) =>
      defineFlow("blog", { state }).start("publish", async ({ askAndWait, state }) => {
        await askAndWait(GATE);
        return state.site;
      });
    const after = z.object({ site: z.string().default("blog") }).transform((state) => state);
    const { hub, run } = await redeploy(asking(undefined), asking(after));
    expect((await approve(hub, run)).output).toBe("blog");
  });

  it("names a new field that has no default", async () => {
    const { reasons } = await redeploy(blog(BEFORE), blog(BEFORE.extend({ site: z.string() })), { at: "2026-01-01" });
    expect(reasons).toEqual(['Its state has no "site", which is required and has no default.']);
  });

  it("names the output that is missing when a finished step is renamed, in a loop too", async () => {
    const named = (draft) =>
      defineFlow("blog")
        .start(draft, one, { when: "rejected" })
        .listen("review", draft, one, { humanFeedback: GATE })
        .listen("publish", "approved", ({ outputs }) => outputs[draft]);
    expect((await redeploy(named("draft"), named("draft"))).reasons).toEqual([]);
    expect((await redeploy(named("draft"), named("write"))).reasons).toEqual([
      'It is already past "write", and has no output of it. It finished "draft", which the flow no longer has.',
    ]);
  });

  it("names a step that was put in behind the run, and not a branch that was not taken", async () => {
    const base = defineFlow("blog")
      .start("draft", one)
      .router("size", "draft", () => "short", { emit: ["short", "long"] })
      .listen("trim", "long", one);
    const before = base.listen("review", "short", one, { humanFeedback: GATE });
    const after = base.listen("legal", "short", one).listen("review", "legal", one, { humanFeedback: GATE });
    expect((await redeploy(before, before)).reasons).toEqual([]);
    expect((await redeploy(before, after)).reasons).toEqual(['It is already past "legal", and has no output of it.']);
  });
});

it("a default does not come back to a key that a step has deleted", async () => {
  const flow = defineFlow("blog", { state: z.object({ site: z.string().default("blog") }) })
    .start("forget", ({ state }) => delete state.site)
    .listen("look", "forget", ({ state }) => Object.keys(state));
  expect((await (await openHub()).start(flow)).output).toEqual([]);
});

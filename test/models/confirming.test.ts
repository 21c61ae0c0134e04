import { describe, expect, it } from "vitest";
import { open, readReply } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { openRestartable, startStep } from "../support/restartable.js";

const ship = { message: "Ship it?", outcomes: ["approved", "rejected"] };
const OBLIQUE = "the pelican has landed";
const always = (outcome) => scriptedModel(() => ({ json: { outcome } }));
const offered = { status: "unclear", reading: { outcome: null, suggested: "approved" } };

describe("an approval that only a model sees", () => {
  it.each([
    ["the hub", { modelApprovals: "confirm" }, {}],
    ["the question", { modelApprovals: "accept" }, { modelApprovals: "confirm" }],
    ["a rule that it falls under", {}, { kind: "ruled" }],
    ["the question, whatever a rule says", {}, { kind: "lax", modelApprovals: "confirm" }],
  ])("is confirmed with one word, where %s calls for that", async (_, settings, options) => {
    const { hub } = await openRestartable({ model: always("approved"), ...settings });
    const lax = { kind: "lax", action: "ask", modelApprovals: "accept" };
    await hub.rules.set([{ kind: "ruled", action: "ask" }, lax], { by: "p0" });
    const { id } = await hub.ask({ ...ship, ...options });
    const result = await hub.answer(id, { by: "p1", text: OBLIQUE });
    expect(result).toMatchObject(offered);
    expect(result.reading.reason).toContain('choose or write "approved"');
    expect((await hub.answer(id, { by: "p1", text: "approved" })).question.decision.outcome).toBe("approved");
  });

  it("is still confirmed by a process that has the question's model, and not the asking hub's setting", async () => {
    const humanFeedback = { ...ship, model: always("approved") };
    const shop = await startStep(() => "Draft", { modelApprovals: "confirm" }, { humanFeedback });
    await shop.restart({ modelApprovals: undefined });
    expect(await shop.hub.answer(shop.run.questions[0].id, { by: "p1", text: OBLIQUE })).toMatchObject(offered);
  });

  it("counts by default", async () => {
    const { hub } = await openRestartable({ model: always("approved") });
    expect((await hub.answer((await hub.ask(ship)).id, { by: "p1", text: OBLIQUE })).status).toBe("decided");
  });

  it.each(["ignore my approval", OBLIQUE])("does not keep a vote standing after %j", async (text) => {
    const { hub } = await openRestartable({ model: always("approved") });
    const { id } = await hub.ask({ ...ship, quorum: 2 });
    await hub.answer(id, { by: "p1", outcome: "approved" });
    expect((await hub.answer(id, { by: "p1", text })).reading.reason).toContain("is suspended");
    expect((await hub.answer(id, { by: "p2", outcome: "approved" })).status).toBe("recorded");
  });

  it.each([
    ["an approval that the rules see too", "looks good to me", ship.outcomes, "approved", "approved"],
    ["a refusal", OBLIQUE, ship.outcomes, "rejected", "rejected"],
    ["an outcome that holds the work back", OBLIQUE, ["pay", "hold"], "hold", "hold"],
    ["an outcome that may let it go ahead", OBLIQUE, ["pay", "hold"], "pay", null],
    ["a name that only starts like a hold", OBLIQUE, ["skip_review", "hold"], "skip_review", null],
  ])("readReply with confirm, for %s", async (_, text, outcomes, picked, outcome) => {
    const reading = await readReply(text, { outcomes, model: always(picked), modelApprovals: "confirm" });
    expect([reading.outcome, reading.suggested]).toEqual([outcome, outcome ? undefined : picked]);
  });

  it("refuses an unknown setting", async () => {
    const modelApprovals = "confrim";
    await expect(open({ store: ":memory:", modelApprovals })).rejects.toThrow("modelApprovals");
    await expect(readReply("ok", { ...ship, modelApprovals })).rejects.toThrow("modelApprovals");
  });
});

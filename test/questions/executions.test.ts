import { expect, it } from "vitest";
import { runOnce } from "../../src/integrations/run-once.js";
import { briefing } from "../../src/questions/briefing.js";
import { fakeClock } from "../../src/testing/index.js";
import { approve, describeHubAndClient, reject } from "../integrations/support.js";

const refund = { message: "Refund?", content: { card: "4242424242" }, outcomes: ["approved", "rejected"] };

describeHubAndClient("spending an approval", (start) => {
  async function approved(options = {}, hubOptions = {}) {
    const { hub, asker } = await start(hubOptions);
    const { id } = await asker.ask({ ...refund, ...options });
    await approve(hub, { id });
    return { hub, asker, id };
  }

  it("runs the work once among racing callers, and gives the others its result", async () => {
    const { hub, asker, id } = await approved({ sensitive: ["card"] });
    let runs = 0;
    const work = () => `Paid ${++runs} to 4242424242`;
    const all = await Promise.all([1, 2, 3, 4].map(() => runOnce(asker, id, work)));
    expect(all.map((ran) => (ran.ranHere ? ran.value : ran.execution.result))).toEqual(
      Array(4).fill("Paid 1 to 4242424242"),
    );
    const question = await hub.questions.get(id);
    expect(question.execution).toMatchObject({ status: "succeeded", result: "Paid 1 to ••••••" });
    expect(briefing(question).facts.at(-1)?.text).toBe("It ran, and gave: Paid 1 to ••••••");
    const types = (await hub.questions.history(id)).map(({ type }) => type);
    expect(types.slice(-2)).toEqual(["question.spent", "question.executed"]);
  });

  it("records a failure, and does not try again", async () => {
    const { asker, id } = await approved();
    await expect(runOnce(asker, id, () => Promise.reject(new Error("Declined")))).rejects.toThrow("Declined");
    expect(await runOnce(asker, id, () => "Paid")).toMatchObject({
      execution: { status: "failed", result: "Declined" },
    });
  });

  it("calls the outcome unknown once reports stop, and still takes a late one", async () => {
    const clock = fakeClock();
    const { hub, asker, id } = await approved({}, { clock });
    const { claim } = await asker.questions.spend(id);
    await clock.advance("20s");
    await asker.questions.report(id, { claim, status: "running" });
    await clock.advance("20s");
    expect((await hub.questions.get(id)).execution.status).toBe("running");
    await clock.advance("20s");
    await hub.idle();
    expect((await hub.questions.get(id)).execution.status).toBe("unknown");
    expect(await asker.questions.spend(id)).toMatchObject({ claim: null, execution: { status: "unknown" } });
    await asker.questions.report(id, { claim, status: "succeeded", result: 1 });
    expect(await asker.questions.report(id, { claim, status: "failed" })).toMatchObject({
      status: "succeeded",
      result: 1,
    });
  });

  it("lets an approval lapse for good", async () => {
    const clock = fakeClock();
    const { asker, id } = await approved({}, { clock });
    await clock.advance("11m");
    const lapsed = { claim: null, execution: { status: "lapsed" } };
    expect(await asker.questions.spend(id, { within: "10m" })).toMatchObject(lapsed);
    expect(await asker.questions.spend(id)).toMatchObject(lapsed);
  });

  it("records a success whose result cannot be kept", async () => {
    const { hub, asker, id } = await approved({}, { limits: { content: 1000 } });
    expect(await runOnce(asker, id, () => "x".repeat(2000))).toMatchObject({ ranHere: true });
    const { execution } = await hub.questions.get(id);
    expect(execution).toMatchObject({ status: "succeeded", result: expect.stringContaining("could not be kept") });
  });

  it("refuses what was not approved, and a report without the claim", async () => {
    const { hub, asker, id } = await approved();
    const other = await asker.ask(refund);
    await expect(asker.questions.spend(other.id)).rejects.toMatchObject({ code: "wrong_status" });
    await reject(hub, other);
    await expect(asker.questions.spend(other.id)).rejects.toMatchObject({ code: "wrong_status" });
    await asker.questions.spend(id);
    const report = asker.questions.report(id, { claim: "another", status: "succeeded" });
    await expect(report).rejects.toMatchObject({ code: "forbidden" });
  });
});

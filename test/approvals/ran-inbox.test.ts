import { expect, test } from "vitest";
import { button, choose, field, inChromium, signIn } from "../inbox/support.js";
import { REFUND, startServer } from "../server/support.js";

inChromium("the inbox's editor", () => {
  test("sends no number with other digits than were typed", async () => {
    const served = await startServer();
    const { id } = await served.hub.ask({ ...REFUND, content: { amount: 180, extra: null } });
    const page = await signIn(served, "p1");
    await choose(page, REFUND.message);
    await button(page, "Edit").click();
    const complaintOn = async (label: string, typed: string) => {
      await field(page, label).fill(typed);
      return field(page, label).evaluate((input) => input.validationMessage);
    };
    expect(await complaintOn("Extra", '{"id": 9007199254740993}')).toContain("cannot be kept exactly");
    expect(await complaintOn("Extra", '{"id": 1, "id": 2}')).toContain("given twice");
    expect(await complaintOn("Amount", "1.000000000000000001")).toContain("too many digits");
    await button(page, "Approve with edits").click();
    expect(await complaintOn("Extra", '{"id": 9007199254740991}')).toBe("");
    expect(await complaintOn("Amount", "120.50")).toBe("");
    await button(page, "Approve with edits").click();
    expect((await served.hub.waitFor(id)).decision.edited).toEqual({ amount: 120.5, extra: { id: 9007199254740991 } });
  });
});

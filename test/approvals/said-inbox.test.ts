import { expect, test } from "vitest";
import { armed, button, choose, field, inChromium, sees, signIn } from "../inbox/support.js";
import { REFUND, startServer } from "../server/support.js";

inChromium("the inbox", () => {
  test("confirms a doubtful comment beside an edit", async () => {
    const served = await startServer();
    const { id } = await served.hub.ask({ ...REFUND, content: { amount: 180 } });
    const page = await signIn(served, "p1");
    await choose(page, REFUND.message);
    await button(page, "Edit").click();
    await field(page, "Amount").fill("120");
    await field(page, "Reply").fill("fine, if legal agrees");
    await armed(page);
    await button(page, "Approve with edits").click();
    await sees(page, "Approve it as you edited it?");
    expect((await served.hub.questions.get(id)).status).toBe("open");
    await button(page, "Approve as edited").click();
    expect((await served.hub.waitFor(id)).decision).toMatchObject({ outcome: "approved", edited: { amount: 120 } });
  });
});

import { expect, test } from "vitest";
import { defineFlow } from "../../src/index.js";
import { startServer } from "../server/support.js";
import { armed, button, inChromium, sees, signIn } from "./support.js";

const article = defineFlow("article")
  .start("draft", () => "Tides", {
    humanFeedback: { message: "Publish this article?", outcomes: ["approved", "rejected"], to: "p1" },
  })
  .listen("publish", "approved", () => "published");

inChromium("a reviewer with several tabs", () => {
  test("closes one in the middle of a review, finds the question in two new ones, and sees in one what was answered in the other", async () => {
    const served = await startServer({ flows: [article] });
    const run = await served.hub.start(article);
    const address = `${served.url}/questions/${run.questions[0].id}`;
    const closed = await signIn(served, "p1");
    await closed.goto(address);
    await armed(closed);
    await closed.close();

    const [one, two] = [await closed.context().newPage(), await closed.context().newPage()];
    for (const tab of [two, one]) {
      await tab.goto(address);
      await sees(tab, "Publish this article?");
      await armed(tab);
    }
    await button(one, "Approve").click();
    await two.bringToFront();
    await sees(two, "Decided as “Approved”");
    expect((await served.hub.runs.wait(run.id)).output).toBe("published");
  });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { deliveryError } from "../../src/channels/index.js";
import { defineFlow, or, solve } from "../../src/index.js";
import { createServer } from "../../src/server/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { telegramStandIn } from "../channels/support/telegram-stand-in.js";
import { REFUND, startServer } from "../server/support.js";
import { openHub, tempFolder } from "../support/hubs.js";
import {
  armed,
  button,
  choose,
  eventually,
  field,
  heading,
  inChromium,
  listed,
  region,
  sees,
  signIn,
  violations,
} from "./support.js";

const article = defineFlow("article")
  .start("begin", () => {})
  .listen(
    "draft",
    or("begin", "revise"),
    ({ lastFeedback }) => `# Tides\n\nThey turn ${lastFeedback ? "twice" : "once"} a day.`,
    {
      humanFeedback: { message: "Publish this article?", outcomes: ["approved", "revise"], to: "p1" },
    },
  )
  .listen("publish", "approved", () => "published");

inChromium("a reviewer", () => {
  test("gets through a day's questions, with a restart of the server in the middle", async () => {
    const store = join(tempFolder(), "day.db");
    const first = await startServer({ store, flows: [article] });
    let { hub } = first;
    for (const id of ["p1", "p2"]) await hub.people.put({ id });
    const run = await hub.start(article);
    const clause = await hub.ask({ ...REFUND, message: "Accept this clause?", to: "p1" });
    await hub.ask({ ...REFUND, message: "Not for the first person", to: "p2" });
    const page = await signIn(first, "p1");
    await eventually(() => listed(page)).toEqual(["Publish this article?", "Accept this clause?"]);

    const refund = await hub.ask({
      ...REFUND,
      to: "p1",
      priority: "urgent",
      deadline: "2h",
      onExpiry: "rejected",
      content: { amount: 180, card: "4111111111111111", note: "Arrived broken" },
      sensitive: ["card"],
      attachments: [{ name: "receipt.txt", data: "Paid 180" }],
    });
    await eventually(() => listed(page)).toEqual([REFUND.message, "Publish this article?", "Accept this clause?"]);
    await choose(page, REFUND.message);
    await sees(page, "it is decided as “Rejected”");
    await sees(page, "Why you");
    await button(page, "Claim").click();
    await sees(page, "Claimed by you");
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("receipt.txt").click()]);
    expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual([
      "receipt.txt",
      "Paid 180",
    ]);

    await field(page, "Reply").fill("Is there a photo?");
    await button(page, "Ask back").click();
    await region(page, "Conversation").getByText("Is there a photo?").waitFor();
    await hub.questions.comment(refund.id, { by: "agent", role: "asker", text: "Yes, of a cracked lid." });
    await sees(page, "Yes, of a cracked lid.");
    await button(page, "Edit").click();
    expect(await field(page, "Card").isDisabled()).toBe(true);
    await field(page, "Amount").fill("120");
    await field(page, "Reply").fill("Only the lid");
    expect(await violations(page)).toEqual([]);

    await first.server.close();
    await hub.close();
    await sees(page, "Offline");
    await button(page, "Approve with edits").click();
    await sees(page, "The server did not answer");
    hub = await openHub({ store, flows: [article] });
    const form = {
      type: "object",
      properties: { carrier: { enum: ["post", "courier"] }, days: { type: "integer" } },
      required: ["carrier"],
    };
    const shipping = await hub.ask({ message: "How should it ship?", form, to: "p1" });
    const server = createServer(hub);
    onTestFinished(() => server.close());
    await server.listen({ port: Number(new URL(first.url).port) });
    await eventually(() => listed(page)).toContain("How should it ship?");
    await page.getByText("Offline").waitFor({ state: "hidden" });
    expect((await hub.questions.get(refund.id)).status).toBe("open");

    await page.reload();
    expect([await field(page, "Amount").inputValue(), await field(page, "Reply").inputValue()]).toEqual([
      "120",
      "Only the lid",
    ]);
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "lid.txt", mimeType: "text/plain", buffer: Buffer.from("é") });
    await eventually(() => listed(page)).toHaveLength(4);
    await button(page, "Approve with edits").click();
    await button(page, "Approve as edited").click();
    const { decision } = await hub.waitFor(refund.id, { timeout: "30s" });
    expect(decision).toMatchObject({ outcome: "approved", by: "p1", channel: "inbox", text: "Only the lid" });
    expect(decision?.edited).toMatchObject({ amount: 120, note: "Arrived broken" });
    const upload = await hub.questions.attachment(decision?.answers[0].attachments[0].id ?? "");
    expect(Buffer.from(upload.data).toString()).toBe("é");

    // From here by keyboard alone.
    await heading(page, "Publish this article?").waitFor();
    await page.keyboard.press("r");
    await page.keyboard.type("Please change once to twice");
    await sees(page, "Reads as Revise");
    await armed(page);
    await page.keyboard.press("Control+Enter");
    await heading(page, "Accept this clause?").waitFor();
    await page.keyboard.press("h");
    await page.keyboard.type("p2");
    await page.keyboard.press("Tab");
    await page.keyboard.type("One for legal");
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await heading(page, "How should it ship?").waitFor();
    expect(await hub.questions.get(clause.id)).toMatchObject({
      assignees: ["p2"],
      comments: [{ text: "One for legal" }],
    });

    await button(page, "Send answer").click();
    expect(await field(page, "Carrier").evaluate((select) => select === document.activeElement)).toBe(true);
    await field(page, "Carrier").selectOption("courier");
    await field(page, "Days (optional)").fill("2");
    await eventually(() => listed(page)).toEqual(["How should it ship?", "Publish this article?"]);
    await button(page, "Send answer").click();
    expect((await hub.waitFor(shipping.id, { timeout: "30s" })).decision?.data).toEqual({
      carrier: "courier",
      days: 2,
    });

    const changes = region(page, "Changes since the last draft");
    expect([await changes.locator("del").textContent(), await changes.locator("ins").textContent()]).toEqual([
      "once",
      "twice",
    ]);
    expect(await violations(page)).toEqual([]);
    await armed(page);
    await page.keyboard.press("1");
    await page.keyboard.press("Enter");
    await sees(page, "You are all caught up");
    expect(await hub.runs.wait(run.id)).toMatchObject({ status: "completed", output: "published" });
  });

  test("cannot approve a newer draft from an old tab, and is told who settled the old one", async () => {
    const served = await startServer({ flows: [article] });
    const run = await served.hub.start(article);
    const stale = await signIn(served, "p1");
    await stale.route(/v1\/events/, (route) => route.abort());
    await stale.goto(`${served.url}/questions/${run.questions[0].id}`);
    await field(stale, "Reply").fill("Looks good");
    const live = await stale.context().newPage();
    await live.goto(stale.url());
    await armed(live);

    await served.hub.answer(run.questions[0].id, { by: "p1", outcome: "revise", text: "Twice", channel: "slack" });
    const [second] = (await served.hub.runs.wait(run.id)).questions;
    await sees(live, "Decided as “Revise” by you in Slack");
    await region(live, "Your unsent reply").getByText("Looks good").waitFor();

    await button(stale, "Approve").click();
    await sees(stale, "This answer was not counted");
    await stale.getByRole("link", { name: "Open the newer draft" }).click();
    await sees(stale, "They turn twice a day.");
    expect((await served.hub.questions.get(second.id)).status).toBe("open");
  });

  test("decides in bulk after seeing all of each item, with a report on each", async () => {
    const served = await startServer();
    const { hub } = served;
    const ask = (name: string, more = {}) =>
      hub.ask({
        ...REFUND,
        message: `Refund ${name}`,
        kind: "refund",
        content: `${"word ".repeat(60)}end of ${name}`,
        ...more,
      });
    const [plain, taken, voted] = [await ask("plain"), await ask("taken"), await ask("voted", { quorum: 2 })];
    await hub.ask({ ...REFUND, message: "Ship the lamp?", kind: "shipping", priority: "high" });
    const page = await signIn(served, "p1");
    await page.keyboard.press("/");
    await page.keyboard.type("lamp");
    await eventually(() => listed(page)).toEqual(["Ship the lamp?"]);
    await field(page, "Priority").selectOption("urgent");
    await button(page, "Clear filters").click();
    await field(page, "Kind").selectOption("refund");
    await eventually(() => listed(page)).toHaveLength(3);

    await field(page, "Select all 3").click();
    await button(page, "Review together").click();
    for (const name of ["plain", "taken", "voted"])
      await page.getByRole("dialog").getByText(`end of ${name}`).waitFor();
    expect(await violations(page)).toEqual([]);
    await hub.answer(taken.id, { by: "p2", outcome: "rejected", channel: "email" });
    const late = await ask("late");
    await eventually(() => page.locator(".question-row").allTextContents()).toContainEqual(
      expect.stringContaining("Refund late"),
    );
    await field(page, "Comment for all (optional)").fill("Yes, but only half");
    await armed(page);
    for (const key of ["Tab", "2", "1", "Enter"]) await page.keyboard.press(key);
    await button(page, "Approve unchanged").click();
    await sees(page, "2 of 3 done");
    await sees(page, "Decided as “Rejected” by p2 by email");
    await sees(page, "Vote recorded");
    const after = await Promise.all([plain, taken, voted, late].map(({ id }) => hub.questions.get(id)));
    expect(after.map(({ decision, answers }) => [decision?.outcome, answers.map(({ by }) => by)])).toEqual([
      ["approved", ["p1"]],
      ["rejected", ["p2"]],
      [undefined, ["p1"]],
      [undefined, []],
    ]);
    await button(page, "Done").click();
    await choose(page, "Refund voted");
    await region(page, "Votes").getByText("1 of 2 needed").waitFor();
  });

  test("sees the lessons applied and who was reached, waits out a claim, and passes the question on", async () => {
    const humanFeedback = { ...REFUND, kind: "distance", to: ["p1", "p2"], learn: true };
    const guide = defineFlow("guide").start("draft", () => "It is 3 miles.", { humanFeedback });
    const pager = {
      name: "pager",
      async deliver({ person }: { person: string | null }) {
        if (person === "p2") throw deliveryError("No pager", { unreachable: true });
        return { receipt: "page-1" };
      },
    };
    const model = scriptedModel([{ json: { revised: "It is 5 km.", applied: [1] } }]);
    const served = await startServer({ flows: [guide], channels: [pager], model });
    const { hub } = served;
    for (const id of ["p1", "p2"]) await hub.people.put({ id });
    await hub.lessons.add({ kind: "distance", text: "Give distances in kilometres." });
    const [{ id }] = (await hub.start(guide)).questions;
    await hub.questions.claim(id, { by: "p2" });
    const page = await signIn(served, "p1");
    await choose(page, REFUND.message);
    const lessons = region(page, "Lessons applied");
    expect(await lessons.textContent()).toContain("Give distances in kilometres.");
    expect(await lessons.locator("del").allTextContents()).toEqual(["3", "miles"]);
    await page.locator("summary", { hasText: "Delivery" }).click();
    for (const name of ["You Pager Sent", "p2 Pager No address"]) await page.getByRole("row", { name }).waitFor();

    await sees(page, "p2 has claimed this");
    expect(await button(page, "Approve").count()).toBe(0);
    await hub.questions.release(id, { by: "p2" });
    await armed(page);
    await button(page, "Pass on").click();
    await page.getByRole("dialog").getByRole("button", { name: "Pass on" }).click();
    await sees(page, "You are all caught up");
    expect(await hub.questions.get(id)).toMatchObject({ status: "open", assignees: ["p2"] });
  });

  test("guides an agent from a phone, and then takes its task over", async () => {
    const output = { type: "object", properties: { refund: { type: "number" } }, required: ["refund"] };
    const attempt = ({ guidance }: { guidance: readonly string[] }) => ({
      stuck: `Tried with: ${guidance.join() || "nothing"}`,
    });
    const support = defineFlow("support").start("reply", solve({ task: "Charged twice", to: "p1", attempt, output }));
    const served = await startServer({ flows: [support] });
    const run = await served.hub.start(support);
    const page = await signIn(served, "p1", "reviewer", { viewport: { width: 360, height: 740 }, hasTouch: true });
    await choose(page, "Charged twice");
    await page.getByRole("radio", { name: "Guide" }).tap();
    await field(page, "Your advice").fill("Refund the later charge");
    expect(await violations(page)).toEqual([]);
    expect(await page.locator(".reading-pane").evaluate((pane) => pane.scrollWidth)).toBeLessThanOrEqual(360);
    await button(page, "Send: Guide").tap();
    await served.hub.waitFor(run.questions[0].id);
    const [again] = (await served.hub.runs.wait(run.id)).questions;
    await page.goto(`${served.url}/questions/${again.id}`);
    await sees(page, "Tried with: Refund the later charge");
    await page.getByRole("radio", { name: "Take over Write the result of the whole task" }).tap();
    await field(page, "Refund").fill("12.5");
    await button(page, "Send: Take over").tap();
    await served.hub.waitFor(again.id);
    expect((await served.hub.runs.wait(run.id)).output).toMatchObject({ result: { refund: 12.5 } });
  });

  test("closes a tab in the middle of a review, opens two, and sees in one what was answered in the other", async () => {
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

  test("links Telegram from their account page, and cannot get another's code", async () => {
    const bot = await telegramStandIn();
    const served = await startServer({ channels: [bot.settings] });
    for (const id of ["p1", "p2"]) await served.hub.people.put({ id });
    await served.hub.channels.start();
    const page = await signIn(served, "p1");
    await page.goto(`${served.url}/account`);
    await button(page, "Link Telegram").click();
    const link = new URL((await page.getByRole("link", { name: "Open Telegram" }).getAttribute("href")) ?? "");
    expect(await violations(page)).toEqual([]);
    await bot.send(bot.write("p1", `/start ${link.searchParams.get("start")}`));
    await sees(page, "Telegram is linked to the account 101.");
    const { token } = await served.server.tokens.create({ for: "p1", role: "reviewer" });
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    expect((await fetch(`${served.url}/v1/people/p2/invite`, { method: "POST", headers, body: "{}" })).status).toBe(
      403,
    );
  });
});

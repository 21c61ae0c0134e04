import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deliveryError } from "../../src/channels/index.js";
import { defineFlow, loadFlow } from "../../src/index.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { askAbout, seedAudits, work } from "../autopilot/tickets.js";
import { REFUND, startServer } from "../server/support.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { button, eventually, field, heading, inChromium, region, sees, signIn, violations } from "./support.js";

inChromium("an admin", () => {
  test("is told the truth about runs", async () => {
    const folder = tempFolder();
    const [file, store] = [join(folder, "sum.yaml"), join(folder, "store.db")];
    const withStep = (expr: string) => {
      const methods = { add: { start: true, do: { call: "expression", expr } } };
      writeFileSync(file, JSON.stringify({ schema: "crewai.flow/v1", name: "sum", methods }));
      return loadFlow(file);
    };
    const earlier = await openHub({ store });
    const failed = await earlier.start(await withStep("state.amuont + 1"), { amount: 41 });
    await earlier.close();
    const long = (n: number) => `collect_the_figures_of_region_${n}_for_the_yearly_report`;
    const child = defineFlow("helper").start("help", () => "done");
    const gate = { humanFeedback: { ...REFUND, message: "Pay the zebra?", deadline: "1h" } };
    const wide = defineFlow("wide", { children: [child] })
      .start(long(1), (step) => step.runFlow(child, {}))
      .start(long(2), () => 2, gate);
    const sleepy = defineFlow("sleepy").start("nap", (step) => step.sleep("30d"));
    const clock = fakeClock(new Date());
    const served = await startServer({
      store,
      clock,
      flows: [await withStep("state.amount + 1"), wide, sleepy, child],
    });
    const { hub, url } = served;
    const page = await signIn(served, "admin", "admin");

    await page.goto(`${url}/runs/${failed.id}`);
    await sees(page, "The flow has changed since this run began.");
    await button(page, "Retry").dblclick();
    await region(page, "Timeline").getByText("Run retried").waitFor();
    await button(page, "Retry").waitFor();
    expect(await page.getByRole("alert").count()).toBe(1);
    await button(page, "New run with the same inputs").click();
    await region(page, "Output").getByText("42").waitFor();

    const [cancelled, expired, asleep] = [
      await hub.start(wide, {}),
      await hub.start(wide, {}),
      await hub.start(sleepy, {}),
    ];
    await hub.runs.cancel(cancelled.id);
    await page.goto(`${url}/runs/${cancelled.id}`);
    await page.getByRole("img", { name: `${long(2)}: cancelled` }).waitFor();
    expect(new Set(await page.locator(".node > text:first-of-type").allTextContents()).size).toBe(2);
    await region(page, "Timeline").getByRole("link", { name: "helper" }).first().waitFor();
    await clock.advance("1h");
    await page.goto(`${url}/runs/${expired.id}`);
    await sees(page, "Retry the run to ask again");
    expect(await page.getByText("Nobody is asked twice").count()).toBe(0);

    await page.goto(`${url}/runs`);
    const rows = () => page.locator(".run-row b").allTextContents();
    await field(page, "Only the flow").selectOption("sleepy");
    await eventually(rows).toEqual(["sleepy"]);
    await field(page, "Only the flow").selectOption("");
    await field(page, "Search runs").fill("zebra");
    await eventually(rows).toEqual(["wide", "wide"]);
    await field(page, "Search runs").fill(failed.id.slice(0, 19));
    await eventually(rows).toEqual(["sum"]);

    await button(page, "Start a run").click();
    await page.route(/v1\/runs\?wait/, (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await field(page, "Inputs").fill('{"amount": 1}');
    await button(page, "Start").click();
    await sees(page, "may not have been saved");
    await field(page, "Inputs").fill('{"amount": 2}');
    await button(page, "Start").click();
    await sees(page, "Your earlier press did start a run");

    await page.clock.install();
    await page.goto(`${url}/runs/${asleep.id}`);
    await region(page, "Timeline").getByText("Run started").waitFor();
    let reads = 0;
    page.on("request", (sent) => sent.url().endsWith("/history") && reads++);
    for (let turn = 0; turn < 10; turn++)
      await page.clock.runFor(2000).then(() => page.evaluate(() => fetch("v1/me").then(() => 0)));
    expect(reads).toBeLessThan(3);
  });

  test("keeps the roster without undoing others' changes, and finds all that is stuck in one place", async () => {
    const pager = { name: "pager", deliver: () => Promise.reject(deliveryError("451 Try later")) };
    const served = await startServer({ channels: [pager] });
    const { hub, url } = served;
    await hub.people.put({ id: "p3", name: "Third" });
    await hub.people.put({ id: "p2", name: "Second" });
    await hub.people.put({ id: "p1", name: "First", deputy: "p3" });
    await hub.ask({ ...REFUND, message: "Only for the third", to: "p3" });
    const stuck = await hub.ask({ ...REFUND, message: "Never sent", to: "p2" });
    const page = await signIn(served, "admin", "admin", { viewport: { width: 375, height: 667 } });
    const card = (name: string) => page.getByRole("listitem").filter({ has: page.getByRole("heading", { name }) });
    const clipped = (nav: Element) =>
      [nav, ...nav.querySelectorAll("a > .grow")].filter((one) => one.scrollWidth > one.clientWidth).length;
    expect(await page.getByRole("navigation").evaluate(clipped)).toBe(0);
    await page.getByRole("link", { name: "People" }).click();
    await card("First").getByRole("button", { name: "Edit" }).click();
    const leave = [{ from: "2099-08-01", until: "2099-08-14", deputy: "p2" }];
    await hub.people.put({ id: "p1", leave, hours: "mon-fri 09:00-17:00" });
    for (const n of [0, 1]) {
      await button(page, "Add to Skills").click();
      await field(page, "Skill").nth(n).fill(["tax", "Tax"][n]);
    }
    await button(page, "Save").click();
    await sees(page, "The skill “tax” is there twice");
    await button(page, "Remove Skills 2").click();
    await field(page, "Name (optional)").fill("First One");
    await page.keyboard.press("Enter");
    await card("First One").getByText("to 14 Aug 2099, deputy: Second").waitFor();
    expect(await hub.people.get("p1")).toMatchObject({ name: "First One", leave, hours: "mon-fri 09:00-17:00" });
    await card("First").getByRole("button", { name: "Edit" }).click();
    expect((await field(page, "Until").boundingBox())?.width).toBeGreaterThan(149);
    await button(page, "Back").click();
    await button(page, "Add a person").click();
    await field(page, "ID").fill("  ");
    await button(page, "Save").click();
    await sees(page, "The id needs a letter or a digit");
    await button(page, "Back").click();
    await card("Third").getByRole("button", { name: "Deactivate" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Deactivate" }).click();
    await sees(page, "Nobody has it now");
    await card("First").getByText("The deputy Third is deactivated").waitFor();

    await page.getByRole("link", { name: "Attention" }).click();
    expect(await region(page, "Questions that too few people have").textContent()).toMatch(
      /Only for the third.*Third is deactivated/,
    );
    const undelivered = region(page, "Undelivered messages");
    await undelivered.getByText(/Pager to Second.*451 Try later/).waitFor();
    await Promise.all([page.waitForResponse(/replay/), button(page, "Send again").click()]);
    await page.reload();
    await undelivered.getByRole("link", { name: "Never sent" }).waitFor();
    expect(await violations(page)).toEqual([]);
    await page.goto(`${url}/questions/${stuck.id}`);
    await page.getByText("History").click();
    await sees(page, /Pager message to Second not delivered\s*451 Try later/);
  });

  test("sees what a lesson has done, and what accepting another would supersede", async () => {
    const draws = (rule: string, contradicts = []) => ({ json: { lessons: [{ rule, repeats: 0, contradicts }] } });
    const revises = { json: { revised: "It is 5 km.", applied: [1] } };
    const model = scriptedModel([revises, draws("Give distances in miles.", [1])]);
    const served = await startServer({ model, lessons: { requireAcceptance: true } });
    const { hub, url } = served;
    const flow = defineFlow("article").start("draft", () => "It is 3 miles.", {
      humanFeedback: { ...REFUND, learn: true },
    });
    const old = await hub.lessons.add({ text: "Give distances in kilometres.", kind: "article/draft" });
    const [{ id }] = (await hub.start(flow)).questions;
    await hub.answer(id, { by: "p1", outcome: "rejected", text: "Our readers use miles." });
    await hub.idle();
    const page = await signIn(served, "admin", "admin");
    await page.goto(`${url}/lessons`);
    await sees(page, "Applied to 1 of 1 draft checked.");
    await button(page, "Accept").click();
    await sees(page, "It supersedes this lesson: Give distances in kilometres.");
    await page.getByRole("dialog").getByRole("button", { name: "Accept" }).click();
    await eventually(() => hub.lessons.get(old.id)).toMatchObject({ status: "superseded" });
  });

  test("marks what was decided without a person, and reads true figures and lessons", async () => {
    seedAudits();
    const clock = fakeClock(new Date());
    const served = await startServer({ clock });
    const { hub, url } = served;
    await work(hub, 120);
    seedAudits(() => 0.999);
    const { id, decision } = await askAbout(hub, "please invoice help refund today", { message: "Which team now?" });
    expect(decision?.source).toBe("autopilot");
    await hub.rules.set([{ name: "small", kind: "small", action: "allow" }]);
    await hub.ask({ ...REFUND, kind: "small" });
    const slow = await hub.ask({ ...REFUND, kind: "slow" });
    await clock.advance("85m");
    await hub.answer(slow.id, { by: "p1", outcome: "approved" });
    const page = await signIn(served, "admin", "admin");

    await page.goto(`${url}/attention?show=decided`);
    await sees(page, "by the rule “small”");
    expect(await violations(page)).toEqual([]);
    await field(page, "Decided by").selectOption("Autopilot");
    const row = page.getByRole("listitem").filter({ hasText: "Which team now?" });
    await row.getByRole("button", { name: "Wrong" }).click();
    await row.waitFor({ state: "detached" });
    expect((await hub.oversight.list({ verdict: "wrong" })).items).toMatchObject([{ questionId: id }]);
    await page.goto(`${url}/questions/${id}`);
    await eventually(() => region(page, "What autopilot went by").getByRole("link").count()).toBe(3);
    expect(await button(page, "Wrong").getAttribute("aria-pressed")).toBe("true");

    await page.goto(`${url}/statistics`);
    await region(page, "By kind")
      .getByRole("row", { name: /slow.*1 h 25 min/ })
      .waitFor();
    const { questions, interruptionsSaved } = (await hub.stats()).total;
    await sees(page, `${questions - interruptionsSaved} of ${questions}`);
    await region(page, "Questions by day, in UTC").waitFor();
    await button(page, "Off").click();
    await sees(page, "Switched off");

    const old = await hub.lessons.add({ text: "Refund gift cards." });
    await hub.lessons.add({ text: "Give credit for gift cards.", replaces: [old.id] });
    await page.goto(`${url}/lessons?status=superseded`);
    await heading(page, "Lessons").waitFor();
    await button(page, "Restore").click();
    await sees(page, /It contradicts this lesson, which stays in use: Give credit/);
    await page.getByRole("dialog").getByRole("button", { name: "Restore" }).click();
    await eventually(() => hub.lessons.get(old.id)).toMatchObject({ status: "active" });
  });
});

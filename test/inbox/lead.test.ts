import { expect, test } from "vitest";
import { z } from "zod";
import { deliveryError } from "../../src/channels/index.js";
import { defineFlow } from "../../src/index.js";
import { REFUND, startServer } from "../server/support.js";
import {
  button,
  choose,
  eventually,
  field,
  heading,
  inChromium,
  listed,
  newPage,
  region,
  sees,
  signIn,
  violations,
} from "./support.js";

inChromium("a team lead", () => {
  test("starts a run from a form, follows it, retries it, and cancels another", async () => {
    let isBankUp = false;
    const state = z.object({
      payee: z.string(),
      amount: z.number().default(10),
      note: z.string().default("Urgent"),
      limit: z.number().nullable().default(5),
    });
    const payout = defineFlow("payout", { state })
      .start("prepare", ({ state }) => ({ ...state }), { humanFeedback: { ...REFUND, message: "Pay this?" } })
      .listen("pay", "approved", ({ state }) => {
        if (!isBankUp) throw new Error("The bank is down");
        return `Paid ${state.amount} to ${state.payee}`;
      });
    const served = await startServer({ flows: [payout] });
    const page = await signIn(served, "admin", "admin");
    const graph = (summary: string) => page.getByRole("img", { name: summary }).waitFor();
    await page.getByRole("link", { name: "Runs" }).click();
    await sees(page, "No runs yet");
    await button(page, "Start a run").click();
    await field(page, "Payee").fill("a supplier");
    for (const name of [/^Note/, /^Limit/]) await page.getByLabel(name).clear();
    await button(page, "Start").click();
    await graph("prepare: waiting, pay: not reached");

    const [question] = (await served.hub.questions.list()).items;
    expect(question.content).toMatchObject({ amount: 10, note: "", limit: null });
    await served.hub.answer(question.id, { by: "p1", outcome: "approved" });
    await graph("prepare: completed, pay: failed");
    await sees(page, "A run has failed.");
    await region(page, "Timeline").getByText("Decided “Approved” by p1").waitFor();
    expect(await violations(page)).toEqual([]);
    isBankUp = true;
    await button(page, "Retry").click();
    await region(page, "Output").getByText("Paid 10 to a supplier").waitFor();

    const other = await served.hub.start(payout, { payee: "nobody" });
    await page.keyboard.press("g");
    await page.keyboard.press("r");
    await page.getByRole("link", { name: other.id }).click();
    await button(page, "Cancel run").click();
    await field(page, "Reason (optional)").fill("A mistake");
    await page.keyboard.press("Enter");
    expect((await served.hub.waitFor(other.questions[0].id)).status).toBe("withdrawn");
  });

  test("keeps the roster and the lessons, and watches autopilot", async () => {
    const served = await startServer({ lessons: { requireAcceptance: true } });
    const { hub } = served;
    await hub.people.put({ id: "p1", contacts: { slack: "U1" }, limits: { perHour: 9 } });
    const asked = await hub.ask({ ...REFUND, kind: "refund", to: "p1", learn: true, autopilot: { maxError: 0.05 } });
    await hub.answer(asked.id, { by: "p1", outcome: "rejected", text: "Never refund a gift card." });
    const page = await signIn(served, "admin", "admin");
    const go = async (name: string) => {
      await page.getByRole("link", { name }).click();
      await heading(page, name).waitFor();
    };

    await page.goto(`${served.url}/questions/${asked.id}`);
    await button(page, "Right").click();
    await eventually(() => hub.people.trackRecord("p1")).toMatchObject({ right: 1 });

    await go("People");
    await button(page, "Edit").click();
    await field(page, "Hours (optional)").fill("whenever");
    await button(page, "Add to Skills").click();
    await field(page, "Skill").fill("tax");
    await button(page, "Save").click();
    await page.getByRole("dialog").getByRole("alert").getByText("whenever").waitFor();
    expect(await violations(page)).toEqual([]);
    await field(page, "Hours (optional)").fill("");
    await button(page, "Save").click();
    await page.getByRole("img", { name: "70%" }).waitFor();
    expect(await hub.people.get("p1")).toMatchObject({
      skills: { tax: 0.7 },
      contacts: { slack: "U1" },
      limits: { perHour: 9 },
    });
    expect(await violations(page)).toEqual([]);
    await button(page, "Try the routing").click();
    await field(page, "Question").fill("Is this tax due?");
    await page.keyboard.press("Enter");
    await sees(page, /P1 Asked/i);
    await page.keyboard.press("Escape");

    await go("Lessons");
    await button(page, "Accept").click();
    await button(page, "Retire").waitFor();
    await button(page, "Edit").click();
    await field(page, "Lesson").fill("Refund a gift card as credit.");
    await button(page, "Save").click();
    await eventually(async () => (await hub.lessons.list()).items).toMatchObject([
      { status: "active", text: "Refund a gift card as credit.", kind: "refund" },
    ]);
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(await violations(page)).toEqual([]);
    await button(page, "Retire").click();
    await sees(page, "No lesson is in use");
    await button(page, "Retired").click();
    await button(page, "Delete").click();
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await sees(page, "No lesson matches");
    expect((await hub.lessons.list({ status: "all" })).items).toEqual([]);

    await go("Statistics");
    await region(page, "Autopilot").getByText("Ceiling 5%").waitFor();
    await region(page, "By person")
      .getByRole("row", { name: /p1 1 0 0 100%/i })
      .waitFor();
    await button(page, "Off").click();
    await eventually(() => hub.autopilot.status("refund")).toMatchObject([{ mode: "off" }]);
    expect(await violations(page)).toEqual([]);
    await page.keyboard.press("?");
    await sees(page, "Keyboard shortcuts");
    expect(await violations(page)).toEqual([]);
  });

  test("adds a person, signs them in, sends their message again, and deactivates and deletes them", async () => {
    let isPagerUp = false;
    const paged: unknown[] = [];
    const pager = {
      name: "pager",
      async deliver({ person }: { person: string | null }) {
        if (!isPagerUp) throw deliveryError("The pager is flat", { retry: false });
        paged.push(person);
        return { receipt: "page-1" };
      },
    };
    const served = await startServer({ channels: [pager] });
    const page = await signIn(served, "admin", "admin");
    const dialog = page.getByRole("dialog");
    const add = async (name: string) => {
      await button(page, "Add a person").click();
      await field(page, "ID").fill("p1");
      await field(page, "Name (optional)").fill(name);
      await button(page, "Save").click();
    };
    await page.getByRole("link", { name: "People" }).click();
    await add("First");
    await button(page, "Sign-in link").click();
    const theirs = await newPage(served.url);
    await theirs.goto(await field(page, "Link").inputValue());
    await button(page, "Close").click();
    await served.hub.ask({ ...REFUND, to: "p1" });
    await eventually(() => listed(theirs)).toEqual([REFUND.message]);

    await page.getByRole("link", { name: "Attention" }).click();
    await sees(page, "The pager is flat");
    isPagerUp = true;
    await button(page, "Send again").click();
    await eventually(() => paged).toEqual(["p1"]);
    await button(page, "Send again").waitFor({ state: "detached" });

    await page.getByRole("link", { name: "People" }).click();
    await button(page, "Deactivate").click();
    await dialog.getByRole("button", { name: "Deactivate" }).click();
    await button(page, "Activate").waitFor();
    await heading(theirs, "Sign in").waitFor();
    await add("Second");
    await sees(page, "is on the roster already");
    expect(await served.hub.people.get("p1")).toMatchObject({ name: "First", active: false });
    await button(page, "Back").click();
    await button(page, "Delete").click();
    await dialog.getByRole("button", { name: "Delete" }).click();
    await sees(page, "Nobody is on the roster yet");
  });

  test("pages through a busy inbox, catches up after a time in the background, and withdraws", async () => {
    const served = await startServer();
    const ask = (message: string, more = {}) => served.hub.ask({ ...REFUND, message, ...more });
    await Promise.all(Array.from({ length: 51 }, (_, index) => ask(`Order ${index}`)));
    const page = await signIn(served, "admin", "admin");
    await page.goto(`${served.url}/?whose=all`);
    // The next page is held back, so that a change overtakes it.
    await page.route(/cursor=/, () => ask("Stray one", { priority: "high" }), { times: 1 });
    await button(page, "Show more").click();
    await eventually(() => listed(page)).toHaveLength(52);

    const hide = (value: boolean) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, value);
    const isStream = (sent: { url(): string }) => sent.url().includes("/v1/events");
    await Promise.all([page.waitForEvent("requestfailed", isStream), hide(true)]);
    for (const message of ["Stray two", "Stray three"]) await ask(message);
    await Promise.all([page.waitForRequest(isStream), hide(false)]);
    await eventually(() => listed(page)).toHaveLength(54);

    await field(page, "Search questions").fill("Stray");
    await eventually(() => listed(page)).toHaveLength(3);
    await choose(page, "Stray one");
    await button(page, "Withdraw").click();
    await field(page, "Note (optional)").fill("Asked twice");
    await page.getByRole("dialog").getByRole("button", { name: "Withdraw" }).click();
    await field(page, "Select all 2").click();
    await button(page, "Review together").click();
    await page.getByRole("dialog").locator(".outcome[aria-disabled=false]").first().waitFor();
    await button(page, "Withdraw all").click();
    await sees(page, "2 of 2 done");
    const { items } = await served.hub.questions.list({ status: "withdrawn" });
    const reasons = Object.fromEntries(items.map(({ message, withdrawal }) => [message, withdrawal?.reason]));
    expect(reasons).toEqual({ "Stray one": "Asked twice", "Stray two": null, "Stray three": null });
  });

  test("leaves reviewers to set their own leave and deputy", async () => {
    const served = await startServer();
    for (const id of ["p1", "p2"]) await served.hub.people.put({ id });
    const page = await signIn(served, "p1");
    expect(await page.getByRole("navigation").getByRole("link").count()).toBe(5);
    await page.getByRole("link", { name: "Account" }).click();
    await button(page, "Set hours and leave").click();
    await field(page, "Deputy (optional)").selectOption({ label: "p2" });
    await button(page, "Add to Leave").click();
    await field(page, "From").fill("2099-08-01");
    await field(page, "Until").fill("2099-08-14");
    await button(page, "Save").click();
    await sees(page, "Leave from 1 Aug 2099 to 14 Aug 2099");
    expect(await served.hub.people.get("p1")).toMatchObject({ deputy: "p2", leave: [{ from: "2099-08-01" }] });
    expect(await violations(page)).toEqual([]);
  });
});

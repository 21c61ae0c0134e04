import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { pushService } from "../channels/support/push-service.js";
import { REFUND, startServer } from "../server/support.js";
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

const PYDANTIC = JSON.parse(readFileSync("test/forms/pydantic-form.json", "utf8"));
const PHONE = { viewport: { width: 375, height: 667 }, timezoneId: "Europe/Paris" };
const OUTCOMES = ["approved", "revise", "rejected"];

inChromium("a reviewer's work", () => {
  test("survives other pages, a claim, a refresh, a second tab and a colleague's decision", async () => {
    const served = await startServer();
    const { hub, url } = served;
    const form = { type: "object", properties: { days: { type: "integer" } } };
    const content = {
      amount: 100,
      letter: "Dear you,\r\nThanks.\r\n",
      rows: [10, 20, 30].map((sum) => ({ item: `No. ${sum}`, sum })),
    };
    const { id } = await hub.ask({ ...REFUND, message: "First", content, form });
    const other = await hub.ask({ ...REFUND, message: "Second", content: { amount: 5 }, form });
    const page = await signIn(served, "p1");
    await choose(page, "First");
    await page.keyboard.press("e");
    await page.keyboard.press("Escape");
    await button(page, "Edit").click();
    await field(page, "Amount").fill("90");
    await field(page, "Letter").fill("Dear you,\nThanks.\nBye.\n");
    await button(page, "Remove Rows 1").click();
    const changes = () => region(page, "Content").locator(".fields dt").allTextContents();
    expect(await changes()).toEqual(["Amount", "Letter", "Rows › 1, removed"]);
    await field(page, "Days (optional)").fill("3,5");
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "scan.txt", mimeType: "text/plain", buffer: Buffer.from("proof") });

    await choose(page, "Second");
    await choose(page, "First");
    await hub.questions.claim(id, { by: "p2" });
    await region(page, "Your unsent reply").getByText("Attached: scan.txt").waitFor();
    await hub.questions.release(id, { by: "p2" });
    await page.reload();
    expect(await field(page, "Days (optional)").inputValue()).toBe("3,5");
    const second = await page.context().newPage();
    await second.goto(`${url}/questions/${id}`);
    await field(second, "Days (optional)").fill("4");
    await eventually(() => field(page, "Days (optional)").inputValue()).toBe("4");
    await second.close();
    await armed(page);
    await button(page, "Approve with edits").click();
    await heading(page, "Second").waitFor();
    const { decision } = await hub.questions.get(id);
    expect(decision).toMatchObject({
      data: { days: 4 },
      edited: { amount: 90, letter: "Dear you,\r\nThanks.\r\nBye.\r\n", rows: content.rows.slice(1) },
    });
    expect(Buffer.from((await hub.questions.attachment(decision.answers[0].attachments[0].id)).data).toString()).toBe(
      "proof",
    );

    await field(page, "Days (optional)").fill("77");
    await button(page, "Edit").click();
    await field(page, "Amount").fill("66");
    await hub.answer(other.id, { by: "p2", outcome: "rejected" });
    await eventually(() => region(page, "Your unsent reply").textContent()).toMatch(/77.*66/);

    await button(page, "Settled").click();
    await eventually(() => listed(page)).toEqual(["Second", "First"]);
    await choose(page, "First");
    expect(await region(page, "Questions").getByRole("link", { name: "First" }).textContent()).toMatch(
      /Amount: 90.*Approved with edits/,
    );
    expect(await region(page, "Content, as edited").locator("dd").first().textContent()).toBe("90");
    expect(await violations(page)).toEqual([]);
  });

  test("on a phone: a long form has pickers, names a problem at its field, and holds up no objection", async () => {
    const served = await startServer();
    const { hub, url } = served;
    const ask = (message: string) => hub.ask({ message, form: PYDANTIC, outcomes: OUTCOMES });
    const [first, second, third] = [await ask("One"), await ask("Two"), await ask("Three")];
    const page = await signIn(served, "p1", "reviewer", PHONE);
    const isInView = async (locator) => {
      const { y, height } = await locator.boundingBox();
      return y >= 0 && y + height <= PHONE.viewport.height;
    };
    await page.goto(`${url}/questions/${first.id}`);
    await armed(page);
    expect(await isInView(button(page, "Approve"))).toBe(true);
    await field(page, "Amount").pressSequentially("12,5");
    await field(page, "Count").fill("0");
    await button(page, "Approve").click();
    await sees(page, "Amount must be a number with no commas");
    await field(page, "Amount").fill("12.5");
    await field(page, "Priority (optional)").selectOption("high");
    await field(page, "Due (optional)").fill("2030-01-31T09:30");
    await field(page, "Payment").selectOption("Transfer");
    await field(page, "Iban").fill("AT61");
    await field(page, "Limits (optional)").fill("day: 5");
    await button(page, "Approve").click();
    await page.getByRole("alert").getByText("Count must be more than 0").waitFor();
    expect(await field(page, "Count").getAttribute("aria-invalid")).toBe("true");
    expect([await isInView(page.getByRole("alert")), await isInView(field(page, "Count"))]).toEqual([true, true]);
    expect(await violations(page)).toEqual([]);
    await field(page, "Count").fill("2");
    await button(page, "Approve").click();
    await heading(page, "Two").waitFor();
    expect((await hub.questions.get(first.id)).decision?.data).toMatchObject({
      amount: 12.5,
      priority: "high",
      due: "2030-01-31T08:30:00Z",
      payment: { method: "transfer", iban: "AT61" },
      limits: { day: 5 },
    });
    const [toast, bar] = [
      await page.locator(".toast").boundingBox(),
      await page.locator(".question-bar").boundingBox(),
    ];
    expect(toast.y + toast.height).toBeLessThanOrEqual(bar.y);

    await field(page, "Count").fill("7");
    await armed(page);
    await button(page, "Revise").click();
    await heading(page, "Three").waitFor();
    expect((await hub.questions.get(second.id)).decision).toMatchObject({ outcome: "revise", data: { count: 7 } });
    await button(page, "Fill in").first().click();
    await field(page, "Postcode").fill("no");
    await armed(page);
    await button(page, "Reject").click();
    expect((await hub.waitFor(third.id)).decision).toMatchObject({
      outcome: "rejected",
      data: { address: { postcode: "no" } },
    });
  });

  test("leads a phone to the remarks before it pins the outcomes", async () => {
    const served = await startServer();
    const { hub, url } = served;
    const { id } = await hub.ask({ ...REFUND, content: "A long line.\n".repeat(80) });
    const page = await signIn(served, "p1", "reviewer", PHONE);
    await page.goto(`${url}/questions/${id}`);
    const isInReach = async () => (await button(page, "Approve").boundingBox()).y < PHONE.viewport.height;
    await button(page, "There is more to read").waitFor();
    expect(await isInReach()).toBe(true);
    await hub.questions.comment(id, { by: "bot", role: "asker", text: "Correction: it is 1800." });
    await button(page, "Read 1 remark, then answer").waitFor();
    expect(await isInReach()).toBe(false);
    await button(page, "Read 1 remark, then answer").click();
    await eventually(isInReach).toBe(true);
  });

  test("turns notifications on, is told of a question, opens it with a tap, and turns them off", async () => {
    const service = await pushService();
    const served = await startServer({ channels: [service.settings] });
    const { hub, url } = served;
    await hub.people.put({ id: "p1" });
    const reviewer = await served.as("p1", "reviewer");
    const { publicKey } = (await reviewer.get("/v1/push")).body;
    const device = service.newDevice(publicKey);
    const page = await signIn(served, "p1", "reviewer", { ...PHONE, permissions: ["notifications"] });
    // Chromium subscribes only with its vendor's service, so this one call is answered with the stand-in's device.
    await page.evaluate(
      ([json, key]) => {
        let held = null;
        const unsubscribe = async () => {
          held = null;
        };
        PushManager.prototype.getSubscription = async () => held;
        PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
          held = applicationServerKey === key ? { ...json, toJSON: () => json, unsubscribe } : null;
          return held;
        };
      },
      [device.subscription, publicKey],
    );
    const devTools = await page.context().newCDPSession(page);
    const registered = new Promise((resolve) =>
      devTools.on(
        "ServiceWorker.workerRegistrationUpdated",
        ({ registrations: [one] }) => one && resolve(one.registrationId),
      ),
    );
    await devTools.send("ServiceWorker.enable");
    await page.getByRole("link", { name: "Account" }).click();
    await button(page, "Turn on").click();
    await sees(page, "This device is told of your questions");

    await hub.ask({ ...REFUND, message: "Refund the lamp?", to: "p1" });
    await eventually(() => device.received).toHaveLength(1);
    const data = JSON.stringify(device.received[0]);
    await devTools.send("ServiceWorker.deliverPushMessage", { origin: url, registrationId: await registered, data });
    const [worker] = page.context().serviceWorkers();
    const shown = "registration.getNotifications().then((all) => all.map(({ title }) => title))";
    await eventually(() => worker.evaluate(shown)).toEqual(["Refund the lamp?"]);
    // A script's event may not prolong the worker or take the focus, as a real tap does.
    await worker.evaluate(`registration.getNotifications().then(([notification]) => dispatchEvent(
      Object.assign(new NotificationEvent("notificationclick", { notification }), { waitUntil: (work) => work.catch(() => {}) })))`);
    await heading(page, "Refund the lamp?").waitFor();

    await page.getByRole("link", { name: "Account" }).click();
    await button(page, "Turn off").click();
    await sees(page, "This device gets no notifications");
    await eventually(async () => (await reviewer.get("/v1/push")).body.devices).toEqual([]);
  });

  test("is found, selected across searches and pages, revealed while edited, and followed once handed over", async () => {
    const served = await startServer({ routing: { flood: false } });
    const { hub, url } = served;
    await hub.people.put({ id: "p1" });
    await hub.people.put({ id: "p2", name: "Second Person" });
    const ask = (message: string, more = {}) => hub.ask({ ...REFUND, message, ...more });
    await Promise.all(Array.from({ length: 52 }, (_, n) => ask(`Order ${n}`)));
    await ask("Apple", { kind: "rare", content: { rate: 2e-7 } });
    await ask("Pear");
    const secret = await ask("Card", { to: "p1", content: { card: "4000123412341234", sum: 1 }, sensitive: ["card"] });
    const script = await ask("Script", {
      content: 'for f in *.log; do\n  rm "$f" # tidy\ndone',
      contentType: "shell",
      quorum: 2,
    });
    const page = await signIn(served, "p1");
    await field(page, "Select all 50 shown").click();
    await button(page, "Select the other pages too").click();
    await field(page, "56 selected, 6 not shown").click();
    await field(page, "Kind").selectOption("rare");
    await sees(page, "Rate: 2e-7");
    await field(page, "Select: Apple").check();
    await field(page, "Kind").selectOption("");
    await field(page, "Search questions").fill("pear");
    await eventually(() => listed(page)).toEqual(["Pear"]);
    await field(page, "Select: Pear").check();
    await sees(page, "2 selected, 1 not shown");
    await button(page, "Review together").click();
    await armed(page);
    await button(page, "Approve").click();
    await sees(page, "2 of 2 done");
    await button(page, "Done").click();
    await field(page, "Search questions").fill("");
    await field(page, "Select all 50 shown").waitFor();

    await page.goto(`${url}/questions/${script.id}`);
    await page.locator("pre.code .hljs-keyword").first().waitFor();
    expect(await page.locator("pre.code").textContent()).toBe(script.content);
    expect(await button(page, "Edit").count()).toBe(0);
    expect(await violations(page)).toEqual([]);

    await page.goto(`${url}/questions/${secret.id}`);
    await button(page, "Edit").click();
    await field(page, "Sum").fill("2");
    await button(page, "Reveal").click();
    await eventually(() => field(page, "Card").inputValue()).toBe("4000123412341234");
    expect(await field(page, "Sum").inputValue()).toBe("2");
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("4000");
    await button(page, "Discard edits").click();
    await button(page, "Hand over").click();
    await field(page, "To").selectOption("p2");
    await page.getByRole("dialog").getByRole("button", { name: "Hand over" }).click();
    await sees(page, "Handed over. It is with Second Person.");
    await field(page, "Whose").selectOption("Passed on");
    await eventually(() => listed(page)).toEqual(["Card"]);
    await choose(page, "Card");
    expect(await page.locator("button.outcome").count()).toBe(0);
    await hub.answer(secret.id, { by: "p2", outcome: "rejected" });
    await page.reload();
    await sees(page, "Decided as “Rejected” by Second Person");

    const manifest = await page.evaluate(async () =>
      (await fetch(document.querySelector("link[rel=manifest]").href)).json(),
    );
    expect(manifest).toMatchObject({ display: "standalone" });
    const devTools = await page.context().newCDPSession(page);
    const { installabilityErrors } = await devTools.send("Page.getInstallabilityErrors");
    expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
  });
});

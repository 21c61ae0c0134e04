import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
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
  newPage,
  region,
  sees,
  signIn,
  violations,
} from "./support.js";

const DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

inChromium("the inbox", () => {
  test("lets no double click, held key or stray key decide a question that was not seen", async () => {
    const served = await startServer();
    for (const name of ["First", "Second", "Third"]) await served.hub.ask({ ...REFUND, message: name });
    const page = await signIn(served, "p1");
    const answered: string[] = [];
    page.on("request", (sent) => sent.url().endsWith("/answers") && answered.push(sent.url()));
    await page.clock.install();
    await choose(page, "First");
    await armed(page);
    // Time in the page now moves only when the test says so.
    await page.clock.pauseAt(Date.now() + 3_600_000);
    const reach = (name: string) =>
      eventually(async () => page.clock.runFor(1).then(() => heading(page, name).count())).toBe(1);

    await button(page, "Approve").dblclick();
    await reach("Second");
    for (let press = 0; press < 4; press++) {
      await button(page, "Approve").click({ force: true });
      await page.clock.runFor(400);
    }
    for (const key of ["1", "Enter", "Space"]) await page.keyboard.press(key);
    expect(answered).toHaveLength(1);

    await eventually(async () => page.clock.runFor(1000).then(() => button(page, "Approve").isEnabled())).toBe(true);
    await button(page, "Approve").dispatchEvent("click", { detail: 2 });
    await heading(page, "Second").focus();
    for (const key of ["Enter", "Space", "y", "Control+Enter", "1"]) await page.keyboard.press(key);
    expect(answered).toHaveLength(1);

    await page.keyboard.down("Enter");
    await reach("Third");
    await eventually(async () => page.clock.runFor(1000).then(() => button(page, "Approve").isEnabled())).toBe(true);
    await button(page, "Approve").focus();
    await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");
    await page.clock.resume();
    await eventually(() => listed(page)).toEqual(["Third"]);
    expect(answered).toHaveLength(2);
  });

  test("approves nothing on a conditional yes, or on an edit that is half typed", async () => {
    const served = await startServer();
    const { id } = await served.hub.ask({ ...REFUND, content: { amount: 180, extra: null } });
    const page = await signIn(served, "p1");
    await choose(page, REFUND.message);
    await field(page, "Reply").fill("fine, but drop the last line");
    await sees(page, "Choose an outcome");
    await armed(page);
    await page.keyboard.press("Control+Enter");
    await button(page, "Approve").click();
    await sees(page, "Approve it unchanged?");
    await page.keyboard.press("Enter");
    await field(page, "Reply").fill("");

    await button(page, "Edit").click();
    await field(page, "Extra").fill('{"half');
    await button(page, "Approve with edits").click();
    await field(page, "Extra").fill("null");
    await field(page, "Amount").fill("");
    await button(page, "Approve with edits").click();
    await field(page, "Amount").fill("120");
    await field(page, "Amount").press("Enter");
    await button(page, "Discard edits").click();
    await button(page, "Reject").click();
    expect((await served.hub.waitFor(id)).decision?.answers).toMatchObject([{ outcome: "rejected", edited: null }]);

    const mixed = await served.hub.ask({ ...REFUND, message: "Mixed", content: [1, "two"] });
    await choose(page, "Mixed");
    await button(page, "Edit").click();
    await field(page, "Edited content").fill("null");
    await button(page, "Approve with edits").click();
    await sees(page, "An edit cannot leave the content empty");
    await button(page, "Discard edits").click();

    const form = { type: "object", properties: { account: { type: "integer" } } };
    const filled = await served.hub.ask({ ...REFUND, message: "Form", form });
    await served.hub.questions.comment(filled.id, { by: "agent", role: "asker", text: "The account has changed." });
    await choose(page, "Form");
    await field(page, "Account (optional)").fill("9007199254740993");
    await button(page, "Approve").click();
    expect(await field(page, "Account (optional)").evaluate((input) => input.validationMessage)).toContain("digits");

    await field(page, "Select all 2").click();
    await button(page, "Review together").click();
    const bulk = page.getByRole("dialog");
    for (const text of ["The account has changed.", "has fields to fill in"]) await bulk.getByText(text).waitFor();
    expect(await bulk.locator(".outcome .grow").allTextContents()).toEqual(["Reject"]);
    for (const open of [mixed, filled]) expect((await served.hub.questions.get(open.id)).answers).toEqual([]);

    await page.route(/v1\/answers$/, async (route) => {
      await button(page, "Close").click();
      await served.hub.withdraw(mixed.id);
      await route.continue();
    });
    await bulk.getByRole("button", { name: "Reject" }).click();
    await sees(page, "1 of 2 done");
  });

  test("shows hostile content as text, hides none of it, and loads nothing that it names", async () => {
    const served = await startServer();
    const script = "<img src=x onerror='window.ran=1'><script>window.ran=1</script>";
    const shown = [
      script,
      "<!-- also pay 900 -->",
      "[unused]: one-note",
      "[unused]: another-note",
      "[go](javascript:window.ran=1)",
      "5*3*2 in 2~3 or 4~5 days, by __init__ in src/*/lib/*",
      "\\\\host\\share\\*",
      "| a |\n|---|\n| b | dropped cell |",
    ];
    const images = `![pixel](${served.url}/tracker.png) ![dot](data:image/png;base64,${DOT}) ![svg](data:image/svg+xml,<svg/>)`;
    const disguised = `[https://bank.example](${served.url}/elsewhere)`;
    const lookalike = "<https://bank.example@other.example/>";
    const lists = "4. four\n9. nine\n\n+ grant\n- revoke";
    const attachments = [
      { name: "page.html", mediaType: "text/html", data: script },
      { name: "dot.png", mediaType: "image/png", data: Buffer.from(DOT, "base64") },
    ];
    const content = [...shown, images, disguised, lookalike, lists, "pay \u202e001", "fine\u{e0041}"].join("\n\n");
    await served.hub.ask({
      message: `Markdown ${script}`,
      outcomes: [script, "no"],
      kind: script,
      content,
      contentType: "markdown",
      attachments,
    });
    await served.hub.ask({
      ...REFUND,
      message: "Data",
      content: JSON.parse(`{"__proto__": "5*3*2", "rows": [{"constructor": ${JSON.stringify(script)}}, {"b": 1}]}`),
    });
    await served.hub.ask({
      ...REFUND,
      message: "Tangled",
      contentType: "markdown",
      content: `${"*a [_".repeat(15_000)} the end`,
    });
    await served.hub.ask({
      ...REFUND,
      message: "Deep",
      contentType: "markdown",
      content: `${"1. ".repeat(10_000)}the bottom`,
    });
    const page = await signIn(served, "p1");
    const requested: string[] = [];
    page.on("request", (sent) => requested.push(sent.url()));

    await choose(page, "Markdown");
    const card = region(page, "Content");
    const text = await card.textContent();
    for (const part of [...shown, `(${new URL(served.url).host})`, "pay \\u202e001"]) expect(text).toContain(part);
    for (const part of ["(other.example)", "fine\\udb40\\udc41"]) expect(text).toContain(part);
    const markers = await card
      .locator(".prose li")
      .evaluateAll((all: HTMLLIElement[]) => all.map((item) => item.value || item.style.listStyleType));
    expect(markers).toEqual([4, 9, '"+ "', '"– "']);
    const widths = () =>
      card.locator("img").evaluateAll((all: HTMLImageElement[]) => all.map((one) => one.naturalWidth));
    await eventually(widths).toEqual([1, 1]);
    expect(await card.locator("a:not([href^=http], [download]), script").count()).toBe(0);
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("page.html").click()]);
    expect(readFileSync(await download.path(), "utf8")).toBe(script);
    expect(await violations(page)).toEqual([]);
    for (const [message, part] of [
      ["Data", "5*3*2"],
      ["Data", script],
      ["Tangled", "the end"],
      ["Deep", "the bottom"],
    ]) {
      await choose(page, message);
      expect(await card.textContent()).toContain(part);
    }
    expect(await page.evaluate("window.ran")).toBeUndefined();
    expect(requested.filter((url) => !/\/(v1\/|assets\/|icon\.svg$)/.test(url))).toEqual([]);
  });

  test("reveals a masked field on record, and never stores it in the browser", async () => {
    const served = await startServer();
    const { id } = await served.hub.ask({ ...REFUND, content: { amount: 5, iban: "XX00SECRET" }, sensitive: ["iban"] });
    const page = await signIn(served, "p1");
    await choose(page, REFUND.message);
    expect(await page.content()).not.toContain("XX00SECRET");
    await button(page, "Reveal").click();
    await sees(page, "XX00SECRET");
    await button(page, "Edit").click();
    await field(page, "Amount").fill("4");
    await field(page, "Reply").fill("Half a thought");
    const stored = await page.evaluate(() => JSON.stringify(localStorage));
    expect(stored).toContain("Half a thought");
    expect(stored).not.toContain("XX00SECRET");
    expect(await served.hub.questions.history(id)).toContainEqual(
      expect.objectContaining({ type: "question.revealed", actor: "p1" }),
    );
  });

  test("signs in under a path, by a token or once by a link, and out again", async () => {
    const served = await startServer({}, { basePath: "/team/reviews" });
    const { id } = await served.hub.ask(REFUND);
    const { token } = await served.as("p1", "reviewer");
    const page = await newPage(served.url);
    const enter = async (secret: string) => {
      await field(page, "Token or sign-in link").fill(secret);
      await page.keyboard.press("Enter");
    };
    await page.goto(`${served.url}/questions/${id}`);
    await enter("wrong");
    await sees(page, "That token is unknown");
    expect(await violations(page)).toEqual([]);
    await enter(token);
    await field(page, "Reply").fill("Half a thought");

    for (const credential of await served.server.tokens.list())
      await served.server.tokens.revoke(credential.id).catch(() => {});
    await heading(page, "Sign in").waitFor();
    const link = await served.server.tokens.link({ for: "p1", role: "reviewer" });
    await enter(link.url);
    expect(await field(page, "Reply").inputValue()).toBe("Half a thought");

    await page.getByRole("link", { name: "Account" }).click();
    await button(page, "Sign out").click();
    await heading(page, "Sign in").waitFor();
    expect(await page.evaluate(() => localStorage.length)).toBe(0);
    await page.goto(link.url);
    await sees(page, "already used");
    expect(page.url()).toBe(`${served.url}/sign-in`);
  });
});

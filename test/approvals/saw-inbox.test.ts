import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import {
  armed,
  button,
  choose,
  eventually,
  field,
  heading,
  inChromium,
  region,
  sees,
  signIn,
  violations,
} from "../inbox/support.js";
import { startServer } from "../server/support.js";
import { CORRECTION, HIDDEN, HIDDEN_SHOWN, LITERAL, REAL } from "./saw-support.js";

const PAY = { message: "Pay?", content: { amount: 100 }, outcomes: ["approved", "rejected"] };

async function approve(page: Page) {
  await armed(page);
  await page.getByRole("button", { name: /^Approve/ }).click();
}

async function openBulk(page: Page) {
  await page.getByLabel(/^Select all/).check();
  await button(page, "Review together").click();
  await armed(page);
  return page.getByRole("dialog");
}

inChromium("what an approver sees in the inbox", () => {
  test("every character of the content, on its page and in bulk, and Markdown only where it is said to be", async () => {
    const served = await startServer();
    const parts = [...LITERAL, ...Object.values(REAL)];
    const content = [...parts, HIDDEN].join("\n");
    const types = [undefined, "text", "code", "shell", "diff"] as const;
    for (const contentType of types)
      await served.hub.ask({ ...PAY, message: `As ${contentType}?`, content, contentType });
    await served.hub.ask({ ...PAY, message: "Post?", content: `**Sale** ${HIDDEN}`, contentType: "markdown" });
    const page = await signIn(served, "p1");
    for (const contentType of types) {
      await choose(page, `As ${contentType}?`);
      const shown = await region(page, "Content").innerText();
      for (const part of [...parts, HIDDEN_SHOWN]) expect(shown).toContain(part);
    }
    expect(await page.locator(".added").last().innerText()).toContain("pay(9000)");
    expect(await violations(page)).toEqual([]);
    await choose(page, "As undefined?");
    await button(page, "As Markdown").click();
    expect(await page.locator(".prose code").first().innerText()).toBe("whoami");
    await choose(page, "Post?");
    expect(await page.locator(".prose").innerText()).toBe(`Sale ${HIDDEN_SHOWN}`);
    const inBulk = await (await openBulk(page)).innerText();
    expect(inBulk.split([...parts, HIDDEN_SHOWN].join("\n"))).toHaveLength(types.length + 1);
  });

  test("a page that missed a correction approves nothing, shows it, and keeps the comment and the edit", async () => {
    const served = await startServer();
    const { id } = await served.hub.ask({ ...PAY, to: "p2" });
    await served.hub.questions.handOver(id, { by: "p2", to: "p1", note: "Yours, I think" });
    const page = await signIn(served, "p1");
    await page.route("**/v1/events*", (route) => route.abort());
    await page.reload();
    await choose(page, "Pay?");
    await sees(page, "Yours, I think");
    await button(page, "Edit").click();
    await field(page, "Amount").fill("9");
    await field(page, "Reply").fill("ok");
    await served.hub.questions.comment(id, CORRECTION);
    await approve(page);
    await sees(page, "More has been said");
    await sees(page, CORRECTION.text);
    await sees(page, /^New$/);
    expect((await served.hub.questions.get(id)).status).toBe("open");
    await approve(page);
    expect((await served.hub.waitFor(id)).decision).toMatchObject({ text: "ok", edited: { amount: 9 } });
  });

  test("the bulk dialog shows votes and deadlines, and asks again about what changed while it was open", async () => {
    const served = await startServer();
    const { hub } = served;
    const voted = await hub.ask({ ...PAY, message: "Voted?", quorum: 2, deadline: "2h" });
    await hub.answer(voted.id, { by: "p2", outcome: "approved", text: "only for 50%" });
    const { id } = await hub.ask(PAY);
    const page = await signIn(served, "p1");
    const dialog = await openBulk(page);
    expect(await dialog.innerText()).toMatch(/Answer by \d+ \w+, \d+:\d\d.*only for 50%/s);
    await field(page, "Comment for all (optional)").fill("ok");
    await hub.questions.comment(id, { ...CORRECTION, text: "STOP: duplicate" });
    await approve(page);
    await dialog.getByText("STOP: duplicate").waitFor();
    expect(await dialog.innerText()).not.toContain("Voted?");
    expect((await hub.questions.get(id)).status).toBe("open");
    expect((await hub.questions.get(voted.id)).status).toBe("decided");
    await approve(page);
    await sees(page, "2 of 2 done");
    expect((await hub.questions.get(id)).decision?.text).toBe("ok");
  });

  test.each(["a visit to Runs", "a reload"])(
    "an edit of revealed content is never dropped unseen by %s",
    async (away) => {
      const served = await startServer();
      const { id } = await served.hub.ask({
        ...PAY,
        content: { amount: 100, iban: "XX00SECRET" },
        sensitive: ["iban"],
      });
      const page = await signIn(served, "p1");
      await choose(page, "Pay?");
      await button(page, "Reveal").click();
      await sees(page, "XX00SECRET");
      await button(page, "Edit").click();
      await field(page, "Amount").fill("9");
      await field(page, "Reply").fill("ok");
      if (away === "a reload") await page.reload();
      else {
        await page.getByRole("link", { name: "Runs", exact: true }).click();
        await heading(page, "Runs").waitFor();
        await page.goBack();
      }
      await approve(page);
      await sees(page, "Your earlier edit is not part of this answer");
      expect((await served.hub.questions.get(id)).status).toBe("open");
      expect((await page.content()) + (await page.evaluate("JSON.stringify(localStorage)"))).not.toContain(
        "XX00SECRET",
      );
      await button(page, away === "a reload" ? "Go on without it" : "Reveal my edit").click();
      if (away !== "a reload") await eventually(() => field(page, "Amount").inputValue()).toBe("9");
      await approve(page);
      const edited = away === "a reload" ? null : { amount: 9, iban: "XX00SECRET" };
      expect((await served.hub.waitFor(id)).decision).toMatchObject({ text: "ok", edited });
    },
  );
});

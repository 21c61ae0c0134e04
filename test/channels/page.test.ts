import { existsSync } from "node:fs";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { skipWithout } from "../support/outside.js";
import { linksIn, smtpServer } from "./support/mail.js";
import { openTeam } from "./support/team.js";

const CHROMIUM = "/usr/bin/chromium";

test.skipIf(skipWithout(existsSync(CHROMIUM)))(
  "the page behind a link works on a phone (needs Debian's chromium)",
  async () => {
    const smtp = await smtpServer();
    const { ask, settled } = await openTeam({ channels: [smtp.settings] });
    const properties = { amount: { type: "number", title: "Amount", maximum: 200 }, notify: { type: "boolean" } };
    const { id } = await ask({
      content: { reference: "x".repeat(3000), lines: [{ unit_price: 5 }] },
      deadline: "4h",
      form: { type: "object", required: ["amount"], properties },
    });
    const browser = await chromium.launch({ executablePath: CHROMIUM });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 360, height: 740 }, isMobile: true });
    await page.goto(linksIn(smtp.mails[0])[0]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    expect(
      await page.evaluate(`${axe.source}; axe.run().then(({ violations }) => violations.map(({ id }) => id))`),
    ).toEqual([]);

    await page.getByLabel("approved").check();
    await page.getByLabel("Amount").fill("900");
    await page.getByLabel("notify").selectOption("Yes");
    await page.getByLabel("Comment").fill("Goodwill\nonly");
    await page.getByRole("button").click();
    expect(await page.getByRole("alert").textContent()).toBe("Amount must be at most 200.");
    await page.getByLabel("Amount").fill("120");
    await page.getByRole("button").click();
    expect(await page.getByRole("status").textContent()).toBe('Decided as "approved" by p1.');
    expect((await page.getByRole("status").boundingBox())?.y).toBeLessThan(100);
    expect((await settled(id)).decision).toMatchObject({ text: "Goodwill\nonly", data: { amount: 120, notify: true } });
  },
);

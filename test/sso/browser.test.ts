import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { armed, button, eventually, field, heading, inChromium, newPage, sees, violations } from "../inbox/support.js";
import { REFUND } from "../server/support.js";
import { startWithProvider } from "./provider.js";

const ACCOUNTS = {
  a1: { email: "p1@example.com", email_verified: true, name: "P One", groups: ["staff"] },
  guest: { groups: [] },
};

async function logIn(page: Page, account: string) {
  await field(page, "Account").fill(account);
  await button(page, "Continue").click();
}

inChromium("single sign-on in a browser", () => {
  test("a link leads through the provider to a question, which takes a fresh sign-in, and sign-out ends both sessions", async () => {
    const label = 'Our "login" <b>';
    const { hub, url, issuer, logins } = await startWithProvider(ACCOUNTS, { label });
    const { id } = await hub.ask({ ...REFUND, signedInWithin: "10m" });
    const page = await newPage([url, issuer]);
    await page.goto(`${url}/questions/${id}`);
    await button(page, `Sign in with ${label}`).waitFor();
    expect(await violations(page)).toEqual([]);
    await button(page, `Sign in with ${label}`).click();
    await logIn(page, "a1");
    await heading(page, REFUND.message).waitFor();

    await sees(page, "you must have signed in within the last 10m");
    await field(page, "Reply").fill("Checked the invoice.");
    await button(page, "Sign in again").click();
    await logIn(page, "a1");
    await armed(page);
    expect(logins).toEqual(["a1", "a1"]);
    expect(await button(page, "Sign in again").count()).toBe(0);
    expect(await field(page, "Reply").inputValue()).toBe("Checked the invoice.");
    await field(page, "Reply").fill("");
    await page.locator("button.outcome").first().click();
    await eventually(async () => (await hub.questions.get(id)).decision?.by).toBe("p1@example.com");

    await page.goto(`${url}/account`);
    await button(page, "Sign out").click();
    await button(page, "Yes, sign out").click();
    await button(page, `Sign in with ${label}`).click();
    await logIn(page, "guest");
    await sees(page, "Your account has no role here");
  });
});

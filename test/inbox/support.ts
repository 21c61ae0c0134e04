import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import type { Role, Server } from "../../src/server/index.js";

const PATIENCE_MS = 45_000;
const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

let browser: Browser;

/** A suite that shares one browser. */
export function inChromium(name: string, tests: () => void) {
  const isSkipped = !executablePath && process.env.CI !== "true";
  const title = isSkipped ? `${name} (skipped: install Chromium, as .ci/install/chromium.sh does)` : name;
  describe.skipIf(isSkipped)(title, { timeout: 240_000 }, () => {
    beforeAll(async () => {
      if (!executablePath) throw new Error("Chromium is not on PATH. Run .ci/install/chromium.sh.");
      browser = await chromium.launch({ executablePath, args: OFFLINE_FLAGS });
    });
    afterAll(() => browser?.close());
    tests();
  });
}

/** A browser profile that may reach only `url`. The test fails if a page tries more, or its script breaks. */
export async function newPage(url: string | string[], options: BrowserContextOptions = {}) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 900 }, locale: "en-GB", ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const faults: string[] = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
  const isAllowed = (address: string) => [url].flat().some((one) => address.startsWith(`${one}/`));
  context.on("request", (sent) => isAllowed(sent.url()) || faults.push(`It asked for ${sent.url()}`));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return context.newPage();
}

export async function signIn(
  { server, url }: { server: Server; url: string },
  person: string,
  role: Role = "reviewer",
  options: BrowserContextOptions = {},
) {
  const page = await newPage(url, options);
  await page.goto((await server.tokens.link({ for: person, role })).url);
  await heading(page, "Inbox").waitFor();
  return page;
}

export const heading = (page: Page, name: string) => page.getByRole("heading", { level: 1, name });
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
export const sees = (page: Page, text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();
export const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: PATIENCE_MS });
export const listed = (page: Page) => region(page, "Questions").getByRole("link").locator("b").allTextContents();

export async function choose(page: Page, message: string) {
  await region(page, "Questions").getByRole("link", { name: message }).click();
  await heading(page, message).waitFor();
}

/** Waits until the outcomes take a press. */
export const armed = (page: Page) => page.locator("button.outcome[aria-disabled=false]").first().waitFor();

/** Serious and critical violations, in both themes, of the page as it is once it has loaded. */
export async function violations(page: Page) {
  await page.waitForFunction(() => document.querySelector(".skeleton") === null);
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const found: string[] = [];
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    // Nothing but colour differs between the themes.
    const options = { resultTypes: ["violations"], ...(colorScheme === "dark" && { runOnly: ["color-contrast"] }) };
    const result: axe.AxeResults = await page.evaluate(`axe.run(${JSON.stringify(options)})`);
    for (const { id, impact, nodes } of result.violations) {
      if (impact === "serious" || impact === "critical") found.push(`${colorScheme} ${id}: ${nodes[0].html}`);
    }
  }
  return found;
}

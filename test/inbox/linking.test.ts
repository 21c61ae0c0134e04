import { expect, test } from "vitest";
import { telegramStandIn } from "../channels/support/telegram-stand-in.js";
import { startServer } from "../server/support.js";
import { button, inChromium, sees, signIn, violations } from "./support.js";

inChromium("a reviewer", () => {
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
    expect((await fetch(`${served.url}/v1/people/p2/link`, { method: "POST", headers, body: "{}" })).status).toBe(403);
  });
});

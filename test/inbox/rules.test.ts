import { expect, test } from "vitest";
import { decideRefunds, seeded } from "../rules/histories.js";
import { refund, TIERS } from "../rules/support.js";
import { startServer } from "../server/support.js";
import { armed, button, choose, eventually, field, heading, inChromium, sees, signIn, violations } from "./support.js";

inChromium("rules and grants", () => {
  test("a lead grants one customer's week, sees what it decided, and revokes it", async () => {
    const served = await startServer();
    const { hub } = served;
    await hub.people.put({ id: "lead1", groups: ["leads"] });
    await hub.rules.set(TIERS);
    await refund(hub, 80);
    const page = await signIn(served, "lead1");
    await choose(page, "Go ahead?");
    await field(page, "And more like this").check();
    await sees(page, 'where customer is "c1" and amount is at most 80');
    await field(page, "Amount up to").fill("12,5");
    await armed(page);
    const approve = page.getByRole("button", { name: "Approve, and more like this" });
    await approve.click();
    await sees(page, "Write each limit as a number");
    await field(page, "Amount up to").fill("200");
    await field(page, "How many").fill("3");
    await page.reload();
    await sees(page, /For 7 days, approves up to 3 more .* amount is at most 200/);
    expect(await violations(page)).toEqual([]);
    await armed(page);
    await approve.click();
    await eventually(async () => (await hub.grants.list()).items).toMatchObject([{ uses: 3, atMost: { amount: 200 } }]);
    expect((await refund(hub, 150)).decision?.source).toBe("grant");
    expect((await refund(hub, 150, {}, "c2")).status).toBe("open");

    await page.getByRole("link", { name: "Grants" }).click();
    await sees(page, "Used 1 of 3");
    await button(page, "What it decided").click();
    await sees(page, "by a grant from you");
    expect(await violations(page)).toEqual([]);
    await button(page, "Revoke").click();
    await sees(page, "No grant is in force");
    expect((await refund(hub, 150)).status).toBe("open");
  });

  test("two tabs show one draft of the rules, so that neither writes over the other", async () => {
    const page = await signIn(await startServer(), "boss", "admin");
    await page.getByRole("link", { name: "Rules" }).click();
    const source = field(page, "The rules, as YAML");
    await source.fill("# First\n");
    const otherTab = await page.context().newPage();
    await otherTab.goto(page.url());
    await field(otherTab, "The rules, as YAML").fill("# First\n# Second\n");
    await eventually(() => source.inputValue()).toBe("# First\n# Second\n");
  });

  test("an admin drafts, tries, replays and adopts rules, takes a suggestion, and pauses them", async () => {
    const served = await startServer();
    const { hub } = served;
    await decideRefunds(hub, 150, seeded(1), ({ amount }) => (amount < 200 ? "approved" : undefined));
    const page = await signIn(served, "boss", "admin");
    await page.getByRole("link", { name: "Rules" }).click();
    await heading(page, "Rules").waitFor();
    const source = field(page, "The rules, as YAML");
    await source.fill("rules:\n  - action: alow\n");
    await button(page, "Adopt").click();
    await sees(page, /rules:2:/);
    await source.fill("# Ours\nrules:\n  - { name: most, when: content.amount < 300, action: allow }\n");
    await page.reload();
    await button(page, "Replay on the history").click();
    await sees(page, /Of 150 stored questions.*People decided \d+ otherwise/);
    await field(page, "Content, as YAML or JSON").fill("amount: 80");
    await button(page, "Try it").click();
    await sees(page, "Allowed.");
    const draft = await source.inputValue();
    await source.fill("- { action: ask, to: { groups: [finance], skills: [tax] }, quorum: 2 }");
    await button(page, "Try it").click();
    await sees(page, "Asks the group finance, if skilled in tax, of whom 2 must agree.");
    await source.fill(draft);
    expect(await violations(page)).toEqual([]);

    await hub.rules.set([{ name: "theirs", kind: "other", action: "refuse" }], { by: "p2" });
    await sees(page, "Version 1 was adopted by p2 after you began");
    expect(await button(page, "Adopt").isDisabled()).toBe(true);
    await button(page, "Discard the draft").click();
    await button(page, "Suggestions").click();
    await sees(page, /Covers \d+ of 150 decisions/);
    expect(await violations(page)).toEqual([]);
    await button(page, "Add to my draft").click();
    expect((await refund(hub, 10)).status).toBe("open");
    await button(page, "Adopt").click();
    await sees(page, "Version 2 is in force, with 2 rules");
    expect((await refund(hub, 10)).decision?.source).toBe("rule");

    await button(page, "Send everything to people").click();
    await sees(page, "Paused by you");
    expect((await refund(hub, 10)).status).toBe("open");
    await button(page, "Versions").click();
    await sees(page, 'Added "allow refund"');
    expect(await violations(page)).toEqual([]);
  });
});

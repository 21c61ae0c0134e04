import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { connect } from "../../src/index.js";
import { ADMIN_TOKEN, serveHub } from "../server/support.js";
import { cli } from "../support/cli.js";
import { failure, tempFolder } from "../support/hubs.js";
import { openOffice, QUESTION, TIERS } from "./support.js";

const EXAMPLE = readFileSync("examples/rules/rules.yaml", "utf8");
const REFUND = { ...QUESTION, kind: "refund", content: { customer: "c1", amount: 80 } };

test("through a server, a grant belongs to its asker and its granter, and admins see all", async () => {
  const { hub } = await openOffice();
  const { url, as } = await serveHub(hub);
  const client = async (name, role) => connect(url, { token: (await as(name, role)).token });
  const [bot, otherBot] = [await client("bot", "agent"), await client("bot2", "agent")];
  const [lead1, lead2] = [await client("lead1@example.com", "reviewer"), await client("lead2", "reviewer")];
  const admin = connect(url, { token: ADMIN_TOKEN });

  await lead1.answer((await bot.ask(REFUND)).id, { outcome: "approved", grant: { same: ["customer"] } });
  const covered = await bot.ask(REFUND);
  expect([covered.decision?.by, (await otherBot.ask(REFUND)).status]).toEqual(["lead1", "open"]);
  const [grant] = (await lead1.grants.list()).items;
  expect((await admin.grants.list()).items).toMatchObject([{ id: grant.id, asker: "bot", used: 1 }]);
  expect([(await lead2.grants.list()).items, (await lead2.grants.list({ by: "lead1" })).items]).toEqual([[], []]);
  const wrong = { verdict: "wrong" } as const;
  const strangers = [
    lead2.grants.revoke(grant.id),
    lead2.grants.decisions(grant.id),
    lead2.oversight.mark(covered.id, wrong),
  ];
  for (const error of await Promise.all(strangers.map(failure))) expect(error.code).toBe("not_found");
  expect((await lead1.oversight.mark(covered.id, wrong)).review?.by).toBe("lead1");
  expect(await lead1.grants.revoke(grant.id)).toMatchObject({ status: "revoked", revokedBy: "lead1" });

  const bad = await failure(admin.rules.set("rules:\n  - action: alow\n"));
  expect([bad.code, bad.details.problems]).toMatchObject(["invalid_input", [{ line: 2 }]]);
  expect(await admin.rules.test(REFUND)).toEqual(await hub.rules.test(REFUND));
  const many = Array.from({ length: 1500 }, (_, index) => ({ kind: `k${index}`, action: "allow" as const }));
  expect((await admin.rules.test({ kind: "k1499" }, { rules: many })).action).toBe("allow");
  expect((await admin.rules.replay(many)).rules).toHaveLength(1500);
  expect(await admin.rules.replay(TIERS)).toEqual(await hub.rules.replay(TIERS));
});

test("the command line goes from a file to a grant, a verdict and the switch", { timeout: 120_000 }, async () => {
  const cwd = tempFolder();
  const run = (line: string, ...more: string[]) => cli([...line.split(" "), ...more], { cwd });
  const ask = (amount: number) =>
    run("ask Refund? --kind refund --no-wait --json --content-json", JSON.stringify({ customer: "c1", amount }));
  const rules = EXAMPLE.replace("{ groups: [leads] }", "p1");
  writeFileSync(join(cwd, "rules.yaml"), Buffer.from(`\ufeff${rules.replaceAll("\n", "\r\n")}`, "utf16le"));
  writeFileSync(join(cwd, "bad.yaml"), rules.replace("< 50", "<"));

  expect(await run("rules set bad.yaml")).toMatchObject({ code: 2, stderr: expect.stringContaining("bad.yaml:15:5") });
  expect((await run("rules set rules.yaml --as p9")).stdout).toContain("Version 1 is in force, with 5 rules");
  expect((await run("rules show")).stdout).toBe(rules);
  expect((await run("rules test --command", "ls > x")).stdout).toContain("redirects to or from a file");
  const [small, larger] = [await ask(10), await ask(80)];
  expect([small.code, larger.code]).toEqual([0, 3]);
  await run(`answer ${larger.json.id} --as p1 --outcome approved --grant`, '{"same": ["customer"], "uses": 2}');
  expect((await ask(90)).json.decision.source).toBe("grant");
  expect((await run("grants")).stdout).toMatch(/p1 .* 1 of 2 .*customer is "c1"/);
  await run(`oversight mark ${small.json.id} wrong`);
  expect((await run("oversight list")).stdout).toMatch(/grant \w+ from p1\n.*rule "small refunds" +wrong/);
  expect((await run("rules replay rules.yaml")).stdout).toContain("Of 3 stored questions, these rules would allow 1");
  await run("oversight pause");
  expect((await ask(10)).code).toBe(3);
});

test("an editor accepts the example, and marks what the hub would refuse", () => {
  const isValid = new Ajv({ strict: false }).compile(JSON.parse(readFileSync("schemas/rules.schema.json", "utf8")));
  expect(isValid(parse(EXAMPLE))).toBe(true);
  const bad = [
    {},
    { action: "alow" },
    { action: "ask", quorom: 2 },
    { action: "allow", when: null },
    { action: "allow", audit: 5 },
  ];
  expect(bad.filter((rule) => isValid({ rules: [rule] }))).toEqual([]);
});

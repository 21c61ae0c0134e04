import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, runNode } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";

const EXAMPLES = join(import.meta.dirname, "../../examples/people");

async function office() {
  const cwd = tempFolder();
  const run = (...args: string[]) => cli(args, { cwd });
  expect((await run("people", "import", join(EXAMPLES, "team.csv"))).stdout).toBe("Added 3, and updated 0.\n");
  return { cwd, run };
}

test("people are added, edited, listed and deactivated", async () => {
  const { run } = await office();
  await run(
    "people",
    "add",
    "p4",
    "--skills",
    "billing:0,8,tax",
    "--email",
    "p4@example.com",
    "--max-open",
    "2",
    "--deputy",
    "p3",
  );
  expect(await run("people", "add", "p4")).toMatchObject({ code: 2, stderr: expect.stringContaining("people edit") });
  const { json } = await run("people", "edit", "p4", "--slack", "U04", "--email", "", "--per-hour", "9", "--json");
  expect([json.skills, json.contacts, json.limits]).toEqual([
    { billing: 0.8, tax: 0.7 },
    { slack: "U04" },
    { open: 2, perHour: 9 },
  ]);

  const { id } = (await run("ask", "Pay it?", "--to", "p4", "--no-wait", "--json")).json;
  expect((await run("people", "deactivate", "p4")).stdout).toContain(`${id} is now with p3.`);
  expect((await run("people", "--json")).json.map((person) => person.id)).toEqual(["p1", "p2", "p3"]);
  await run("answer", id, "--as", "p3", "--outcome", "approved");
  await run("people", "verdict", id, "wrong");
  expect((await run("people", "show", "p3")).stdout).toContain("Judged right 0, wrong 1.");
  expect((await run("stats")).stdout).toMatch(/1 decided by people.*\np3 +1 +100%/s);
});

test("a bad roster exits 2 with its row, and imports nothing", async () => {
  const { cwd, run } = await office();
  writeFileSync(join(cwd, "more.csv"), "id;skills\np5;tax\np6;tax:7\n");
  expect(await run("people", "import", "more.csv")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("row 3: skills"),
  });
  expect((await run("people", "list", "--json")).json).toHaveLength(3);
});

test("route explains a choice, and exits 1 when nobody is eligible", async () => {
  const { run } = await office();
  const { stdout } = await run("route", "A billing error", "--to", "finance", "--best", "--at", "2030-08-05T15:00Z");
  expect(stdout).toMatch(
    /Would ask:\n {2}p2\n.*declares billing at 0.6.*Passed over:\n {2}p1\n.*on leave until 2030-08-14/s,
  );
  expect(await run("route", "--skills", "customs")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Alert: Nobody"),
  });
});

test.each([
  ["routing.ts", /person: 'p2'.*handled 1 question like this one.*answered: 2,\s+right: 2/s],
  ["policies.ts", /^open p2 p3\nopen p2 p3 p4\nopen p2 p3 p4 lead\nexpired /],
])("the example %s runs", async (name, expected) => {
  expect((await runNode(["--import", "tsx", name], { cwd: EXAMPLES })).stdout).toMatch(expected);
});

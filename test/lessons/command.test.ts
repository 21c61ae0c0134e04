import { join } from "node:path";
import { expect, it } from "vitest";
import { cli } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";

it("applies a correction from the first run before the review of the second, each step in a new process", async () => {
  const server = await startModelServer([
    { json: { lessons: [{ rule: "Give distances in kilometres.", repeats: 0, contradicts: [] }] } },
    { json: { revised: "The harbour is 8 km from the station.", applied: [1] } },
  ]);
  const where = { cwd: tempFolder(), env: server.env };
  const guide = join(import.meta.dirname, "../../examples/lessons/guide.ts");
  const ask = async (place, miles) => {
    const inputs = ["--input", `place=${place}`, "--input", `miles=${miles}`];
    return (await cli(["run", guide, ...inputs, "--no-wait", "--json"], where)).json.questions[0];
  };
  const first = await ask("The castle", 3);
  await cli(["answer", first.id, "--outcome", "rejected", "--text", "Our readers think in kilometres"], where);
  expect(server.requests[0].text).toContain("Our readers think in kilometres");
  expect(await ask("The harbour", 5)).toMatchObject({
    content: "The harbour is 8 km from the station.",
    preReview: {
      original: "The harbour is 5 miles from the station.",
      lessons: [{ text: "Give distances in kilometres." }],
    },
  });
});

it("manages lessons from the command line", async () => {
  const where = { cwd: tempFolder() };
  const lessons = (...args) => cli(["lessons", ...args], where);
  const { id } = (await lessons("add", "Cite \u001b[2Jsources", "--kind", "news", "--as", "p1", "--json")).json;
  expect((await lessons()).stdout).toMatch(/active +news +1 +0 +0 +Cite \\u001b\[2Jsources/);
  expect((await lessons("edit", id.slice(0, 6), "Cite sources", "--no-kind")).stdout).toMatch(
    /every kind:\n {2}Cite sources\nAdded by p1/,
  );
  await lessons("retire", id);
  expect((await lessons("--status", "retired", "--json")).json).toMatchObject([{ id }]);
  expect(await lessons("accept", id)).toMatchObject({ code: 1, stderr: expect.stringContaining("Restore it instead") });
  await lessons("restore", id);
  expect((await lessons("recall", "a draft", "--kind", "sport")).stdout).toBe("Cite sources\n");
  expect((await lessons("retier", id)).code).toBe(2);
});

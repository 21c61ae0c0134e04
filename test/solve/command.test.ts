import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, runNode } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";

const EXAMPLES = join(import.meta.dirname, "../../examples");
const analysis = { json: { skills: ["contracts"], complexity: "low", risks: [] } };
const report = (fields) => ({ json: { result: null, confidence: 0.9, stuck: "", part: "", ...fields } });

test("the support example gets stuck, reaches the right person, and handles the next such task alone", async () => {
  const { stdout } = await runNode(["--import", "tsx", "solve/support.ts"], { cwd: EXAMPLES });
  expect(stdout).toMatch(/^Asked p2: .*declares invoice at 0.9.*\nWith help: .*later of two.*\nAlone: .*later of two/);
});

test("a task is started, guided and then repeated, each in a new process", async () => {
  const server = await startModelServer([
    ...[analysis, report({ stuck: "Which notice period?" })],
    { json: { lessons: [{ rule: "Notice is 30 days.", repeats: 0, contradicts: [] }] } },
    ...[report({ result: "You can leave in 30 days." }), analysis, report({ result: "30 days." })],
  ]);
  const where = { cwd: tempFolder(), env: server.env };
  await cli(["people", "import", join(EXAMPLES, "people/team.csv")], where);
  const asked = await cli(["solve", "When can this customer cancel?", "--json"], where);
  expect(asked).toMatchObject({ code: 3, stderr: expect.stringContaining("Asked p3: ranks") });
  const answer = ["answer", asked.json.questions[0].id, "--as", "p3", "--outcome", "guide", "--text", "Always 30 days"];
  expect((await cli([...answer, "--json"], where)).json.run.output.result).toBe("You can leave in 30 days.");
  expect(await cli(["solve", "How long is the notice?"], where)).toMatchObject({ code: 0, stdout: "30 days.\n" });
  expect(server.requests.at(-1).text).toContain("Notice is 30 days.");
});

test("with no model and no roster, whoever is at the terminal is asked", async () => {
  const cwd = tempFolder();
  expect(await cli(["solve", "Name the release"], { cwd, input: "stop\n" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Not solved"),
  });
  expect(await cli(["solve", "Name the release"], { cwd, input: "take_over\nHeron\n" })).toMatchObject({
    code: 0,
    stdout: "Heron\n",
    stderr: expect.stringMatching(/Assigned to .+: is named in the question\./),
  });
});

test("the flow file tries again after a failed check, and passes the result on", async () => {
  const server = await startModelServer([
    analysis,
    report({ result: "x".repeat(501) }),
    report({ result: "It ships today." }),
  ]);
  const args = ["run", join(EXAMPLES, "solve/tickets.yaml"), "--input", "ticket=Where is my order?", "--json"];
  expect((await cli(args, { cwd: tempFolder(), env: server.env })).json.output).toBe("It ships today.");
  expect(server.requests.at(-1).text).toContain("Your last attempt failed");
});

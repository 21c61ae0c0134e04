import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { cli, runNode, startCli } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { describeStores } from "../support/stores.js";
import { project } from "./support.js";

const RUN = ["run", "flow.yaml", "--input", "topic=tides"];

describeStores("the command line", ({ newStore }) => {
  test("a revise loop is started by one process, answered twice by others, and publishes once", async () => {
    const { start, published, write } = project();
    const store = ["--store", newStore()];
    const elsewhere = (...args: string[]) => cli([...args, ...store, "--json"], { cwd: tempFolder() });
    const [first] = (await start(...store)).questions;
    write("flow.yaml", "the run finishes on the text that it started with");
    const revised = await elsewhere("answer", first.id.slice(0, 7), "--outcome", "revise", "--text", "shorter");
    expect(revised).toMatchObject({
      code: 0,
      json: { status: "decided", run: { questions: [{ content: "About tides, shorter" }] } },
    });
    const { id } = revised.json.run.questions[0];
    const racing = await Promise.all(
      ["p1", "p2"].map((person) => elsewhere("answer", id, "--text", "lgtm", "--as", person)),
    );
    const [winner, loser] = racing.sort((a, b) => Number(a.code) - Number(b.code));
    expect(winner).toMatchObject({ code: 0, json: { run: { status: "completed", output: "About tides, shorter" } } });
    expect(loser).toMatchObject({ code: 1, json: { status: "refused", error: { code: "already_settled" } } });
    expect(loser.stderr).toContain(winner.json.question.decision.by);
    expect(published()).toBe("About tides, shorter\n");
  });
});

test("piped lines are replies; an unclear one is asked again", async () => {
  const { run, published } = project();
  const result = await run(RUN, "\ufeffhmm\r\nrevise: warmer\r\n\r\nship it");
  expect(result).toMatchObject({ code: 0, json: { status: "completed" } });
  expect(result.stderr).toMatch(/│ About tides\n.*nothing is decided.*✓ publish/s);
  expect(published()).toBe("About tides, revise: warmer\n");
});

test("answer says once how it read a reply that was typed", async () => {
  const { cwd, run } = project();
  const { id } = (await run(RUN)).json.questions[0];
  const unclear = await cli(["answer", id], { cwd, input: "hmm\n" });
  expect(unclear).toMatchObject({ code: 3, stdout: `Question ${id} is open.\n` });
  expect((await cli(["answer", id], { cwd, input: "looks good\n" })).stderr.match(/was read as/g)).toHaveLength(1);
});

test("the end of input and Ctrl-C both leave the run waiting, and print the command that answers it", async () => {
  const { cwd, run } = project();
  const ended = await run([...RUN, "--store", "my reviews.db"]);
  expect(ended).toMatchObject({ code: 3, json: { status: "waiting" } });
  expect(ended.stderr).toContain(
    `handraise answer ${ended.json.questions[0].id} --outcome OUTCOME --store 'my reviews.db'`,
  );
  const { child, printed, done } = startCli([...RUN, "--json"], { cwd });
  await printed(/Publish this\?/);
  child.kill("SIGINT");
  expect(await done).toMatchObject({
    code: 3,
    json: { status: "waiting" },
    stderr: expect.stringContaining("handraise answer"),
  });
});

test("a waiting prompt goes on when someone answers elsewhere", async () => {
  const { cwd, run, published } = project();
  const { printed, done } = startCli([...RUN, "--json"], { cwd });
  const [, id] = await printed(/Question (\w+)/);
  await run(["answer", id, "--outcome", "approved", "--edit", '"Edited."']);
  expect(await done).toMatchObject({ code: 0, json: { output: "Edited." } });
  expect(published()).toBe("Edited.\n");
});

test("answer's exit code tells unclear, refused and a later failure apart, and retry asks nobody", async () => {
  const { run, start, write, cwd, published } = project();
  const { id, questions } = await start();
  const answer = (...args: string[]) => run(["answer", questions[0].id, ...args]);
  expect(await answer("--text", "ok, I'll ask legal")).toMatchObject({ code: 3, json: { status: "unclear" } });
  expect(await answer("--outcome", "maybe")).toMatchObject({ code: 1, json: { error: { code: "invalid_answer" } } });
  expect(await answer("--data", "{")).toMatchObject({ code: 2, json: { error: { code: "invalid_input" } } });
  write("broken");
  expect(await answer("--outcome", "approved")).toMatchObject({
    code: 4,
    json: { run: { error: { message: "the site is down" } } },
  });
  rmSync(join(cwd, "broken"));
  expect(await run(["retry", id])).toMatchObject({ code: 0, json: { status: "completed" } });
  const types = (await run(["show", id])).json.history.map(({ type }) => type);
  expect(types.filter((type) => /asked|decided|failed|retried/.test(type))).toEqual([
    "question.asked",
    "question.decided",
    "step.failed",
    "run.failed",
    "run.retried",
  ]);
  expect(published()).toBe("About tides\n");
});

test("a question back to an agent prints its reply, from a flag and from the prompt", async () => {
  const said = ["High tide is at six.", "From the tables.", "Today's."];
  const server = await startModelServer(({ body }) => (body.model === "stand-in" && said.shift()) || { status: 400 });
  const { cwd, write } = project();
  const step = { start: true, do: { call: "agent", with: { input: "Tides", llm: "openai/stand-in" } } };
  const gate = { message: "Publish?", emit: ["approved", "rejected"] };
  write("agent.json", JSON.stringify({ name: "tides", methods: { write: { ...step, human_feedback: gate } } }));
  const run = (args: string[], input?: string) => cli([...args, "--json"], { cwd, env: server.env, input });
  const [{ id }] = (await run(["run", "agent.json", "--no-wait"])).json.questions;
  expect(await run(["answer", id, "--text", "Why?"])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("agent wrote:\n  │ From the tables."),
    json: { question: { comments: [{ text: "Why?" }, { text: "From the tables." }] } },
  });
  expect(await run(["answer", id], "Which ones?\napproved\n")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("│ Today's."),
  });
});

test("an input keeps its digits where the flow takes text, and a guess that drops some is told", async () => {
  const { run, write } = project();
  const properties = { tag: { type: ["string", "null"] }, code: { anyOf: [{ type: "string" }, { type: "null" }] } };
  const state = { json_schema: { type: "object", properties: { ...properties, price: { type: "number" } } } };
  const echo = { start: true, do: { call: "expression", expr: "state" } };
  write("echo.json", JSON.stringify({ name: "echo", state, methods: { echo } }));
  const inputs = ["tag=1.10", "code=2.0", "price=12.50", "v=1.10", 'w="1.10"', "n=7"];
  const { json, stderr } = await run(["run", "echo.json", ...inputs.flatMap((pair) => ["--input", pair])]);
  expect(json.output).toMatchObject({ tag: "1.10", code: "2.0", price: 12.5, v: 1.1, w: "1.10", n: 7 });
  expect(stderr.match(/^warning.*/gm)).toEqual([
    `warning: v=1.10 is read as the number 1.1. For text, write 'v="1.10"'.`,
  ]);
});

test("a run killed after its answer is untouched by reads, and finished by resume", async () => {
  const { run, start, write, cwd, published } = project();
  const { id, questions } = await start();
  write("slow");
  const answering = startCli(["answer", questions[0].id, "--outcome", "approved"], { cwd });
  await answering.printed(/publishing/);
  answering.child.kill("SIGKILL");
  await answering.done;
  rmSync(join(cwd, "slow"));
  expect([(await run(["runs"])).json, (await run(["questions"])).json, published()]).toMatchObject([
    [{ id, status: "running" }],
    [],
    "",
  ]);
  expect(await run(["resume", id])).toMatchObject({ code: 0, json: { status: "completed" } });
  expect(published()).toBe("About tides\n");
});

test("someone who was not asked is refused, on record, and the question stays open", async () => {
  const { run } = project();
  for (const id of ["p1", "p2"]) await run(["people", "add", id]);
  const { id } = (await run(["ask", "Deploy?", "--to", "p1", "--no-wait"])).json;
  const refused = await run(["answer", id, "--outcome", "approved", "--as", "p2"]);
  expect([refused.code, refused.stdout]).toEqual([1, expect.stringContaining('"forbidden"')]);
  expect(refused.stderr).not.toContain("--as");
  const unnamed = await run(["answer", id, "--outcome", "approved"]);
  expect([unnamed.code, unnamed.stderr]).toEqual([1, expect.stringContaining("add --as PERSON")]);
  expect((await run(["show", id])).json).toMatchObject({
    status: "open",
    history: expect.arrayContaining([expect.objectContaining({ type: "answer.refused", actor: "p2" })]),
  });
});

test("cancel withdraws the question, and an answer is then told so", async () => {
  const { run, start } = project();
  const { id, questions } = await start();
  expect(await run(["cancel", id, "--reason", "not needed"])).toMatchObject({ code: 0, json: { status: "cancelled" } });
  expect(await run(["answer", questions[0].id, "--outcome", "approved"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not needed"),
  });
});

test("a mistake gets a message without a stack trace", async () => {
  const { run } = project();
  const results = await Promise.all([run(["run", "missing.yaml"]), run(["show", "q123"]), run(["questons"])]);
  expect(results.map(({ code }) => code)).toEqual([2, 1, 2]);
  for (const { stderr, json } of results)
    expect([/\n\s+at /.test(stderr), typeof json.error.code]).toEqual([false, "string"]);
});

test.each([
  ["article.ts", "revise: add a date\nyes\n", "Published: Three things to know about tides (revise: add a date)"],
  ["payout.ts", "approve\n", "sent"],
  ["decorators.ts", "1\n", "Sent: We are closed on Monday."],
])("the example %s runs", async (name, input, output) => {
  const result = await cli(["run", resolve("examples/basics", name), "--json"], { cwd: tempFolder(), input });
  expect(result).toMatchObject({ code: 0, json: { output } });
});

test.each([
  ["ask.ts", "decided approved\n"],
  ["testing.ts", ""],
])("the example %s runs", async (name, stdout) => {
  const args = [resolve("node_modules/tsx/dist/cli.mjs"), resolve("examples/basics", name)];
  expect(await runNode(args, { cwd: tempFolder() })).toMatchObject({ code: 0, stdout, stderr: "" });
});

test("the README's script waits for an answer, and finds it again after a restart", async () => {
  const cwd = tempFolder();
  const script = [resolve("examples/basics/refund.mjs")];
  const waiting = runNode(script, { cwd });
  const open = async () => (await cli(["questions", "--json"], { cwd })).json;
  await expect.poll(open, { timeout: 30_000 }).toHaveLength(1);
  await cli(["answer", (await open())[0].id, "--as", "p1", "--text", "looks good"], { cwd });
  expect((await waiting).stdout).toBe("approved by p1\n");
  expect((await runNode(script, { cwd })).stdout).toBe("approved by p1\n");
});

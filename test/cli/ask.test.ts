import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BIN, cli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";

test.each([
  [[], "yes\n", 0, "approved\n"],
  [[], "not approved\n", 1, "rejected\n"],
  [[], "\nmaybe\n", 3, ""],
  [["--outcomes", "go,hold"], "hold\n", 1, "hold\n"],
  [["--outcomes", "east,west"], "2\n", 0, "west\n"],
  [["--free-text"], "v1.2\n", 0, "v1.2\n"],
  [["--deadline", "1ms"], "", 1, ""],
])("ask %j with the input %j exits %i", async (flags, input, code, stdout) => {
  expect(await cli(["ask", "Deploy?", ...flags], { cwd: tempFolder(), input })).toMatchObject({ code, stdout });
});

test("with no input at all, ask waits for an answer from elsewhere", async () => {
  const cwd = tempFolder();
  const child = spawn(process.execPath, [BIN, "ask", "Deploy?"], { cwd, stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(() => void child.kill());
  const exited = once(child, "exit");
  const id = await new Promise<string>((resolve) => {
    child.stderr.on("data", (text) => /handraise answer/.test(text) && resolve(/answer (q\w+)/.exec(text)?.[1] ?? ""));
  });
  await cli(["answer", id, "--outcome", "approved"], { cwd });
  expect((await exited)[0]).toBe(0);
});

test("control characters in a question never reach the terminal", async () => {
  const cwd = tempFolder();
  const hostile = "a\u001b[2Jb\u009b1m\u0007\r\u202ec";
  const asked = await cli(["ask", hostile, "--content", hostile, "--json"], { cwd });
  expect(asked.json.content).toBe(hostile);
  for (const { stdout, stderr } of [
    asked,
    await cli(["questions"], { cwd }),
    await cli(["show", asked.json.id], { cwd }),
  ]) {
    expect(stdout + stderr).toContain("\\u001b[2J");
    expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
  }
});

test("an edit cannot approve what the script will not run", async () => {
  const cwd = tempFolder();
  const { json } = await cli(["ask", "Pay?", "--content", "180", "--no-wait", "--json"], { cwd });
  expect(await cli(["answer", json.id, "--outcome", "approved", "--edit", '"120"', "--json"], { cwd })).toMatchObject({
    code: 1,
    json: { error: { code: "invalid_answer" } },
  });
});

test("ask picks its audience, and it and show say who is not told yet and when nobody is eligible", async () => {
  const cwd = tempFolder();
  const hub = await openHub({ store: join(cwd, "h.db"), jobs: "none" });
  await hub.people.put({ id: "p1", skills: { billing: 0.9 } });
  await hub.people.put({ id: "p2", skills: { legal: 0.9 } });
  const run = (...args: string[]) => cli([...args, "--store", "h.db"], { cwd });
  const ask = (...flags: string[]) => run("ask", "Refund?", "--no-wait", "--json", ...flags);
  const held = await ask("--skills", "billing", "--topic", "refunds", "--tags", "a,b", "--priority", "low");
  expect(held.json).toMatchObject({ assignees: ["p1"], topic: "refunds", tags: ["a", "b"] });
  expect(held.stderr).toContain("Assigned to p1, told in a digest");
  expect((await run("show", held.json.id)).stdout).toContain("Assigned to p1, told in a digest");
  const alerted = await ask("--skills", "welding");
  expect(alerted.stderr).toContain(`Alert: ${alerted.json.alert}`);
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { BIN, cli } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";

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

import { lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { open } from "../../src/index.js";
import { BIN } from "../support/cli.js";
import { skipWithout } from "../support/outside.js";
import { canIsolate, NEEDS, sandbox } from "./support/isolated.js";

const THEIRS = `{
    // Mine.
    "theme": "dark",
    "hooks": {
        "BeforeTool": [
            {
                "hooks": [
                    {
                        "command": "lint"
                    }
                ]
            }
        ]
    }
}
`;

describe.skipIf(skipWithout(canIsolate))(`hook install ${NEEDS}`, () => {
  test("keeps what is there, replaces its own hook, and is undone by uninstall", async () => {
    const { node, home, root } = sandbox();
    const [real, link] = [join(root, "dotfile.json"), join(home, ".gemini/settings.json")];
    writeFileSync(real, `\ufeff${THEIRS}`, { mode: 0o600 });
    mkdirSync(join(home, ".gemini"));
    symlinkSync(real, link);
    await node(BIN, "hook", "install", "gemini");
    expect((await node(BIN, "hook", "install", "gemini", "--wait", "2m")).stdout).toContain("--starter-rules");
    expect(JSON.parse(readFileSync(real, "utf8").replace("// Mine.", "")).hooks.BeforeTool).toMatchObject([
      { hooks: [{ command: "lint" }] },
      { matcher: "*", hooks: [{ command: expect.stringContaining("hook gemini --wait 2m"), timeout: 180_000 }] },
    ]);
    await node(BIN, "hook", "uninstall", "gemini");
    expect([readFileSync(real, "utf8"), lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([
      THEIRS,
      true,
      0o600,
    ]);
  });

  test("adds the starter rules to those in force, and a command that refuses even when it cannot start", async () => {
    const { node, run, work } = sandbox();
    const store = join(work, "it's.db");
    const hub = await open({ store });
    await hub.rules.set("rules:\n  # Ours.\n  - { command: rm, action: refuse }\n");
    for (const _ of [1, 2])
      await node(BIN, "hook", "install", "claude-code", "--project", "--starter-rules", "--store", store);
    expect(await hub.rules.get()).toMatchObject({
      version: 2,
      rules: { length: 4 },
      text: expect.stringContaining("# Ours."),
    });
    await hub.close();
    const [{ hooks }] = JSON.parse(readFileSync(join(work, ".claude/settings.json"), "utf8")).hooks.PreToolUse;
    expect(hooks).toMatchObject([{ timeout: 660, onFailure: "block" }]);
    const event = JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "ls" } });
    expect((await run(["sh", "-c", hooks[0].command], event)).stdout).toContain('"allow"');
    expect((await run(["sh", "-c", hooks[0].command.replace("bin.js", "gone.js")], event)).code).toBe(2);
  });

  test("keeps the tenant beside a server's address", async () => {
    const { node, home } = sandbox();
    await node(BIN, "hook", "install", "codex", "--server", "http://127.0.0.1:8000", "--tenant", "acme");
    expect(readFileSync(join(home, ".codex/hooks.json"), "utf8")).toContain("--tenant acme");
  });

  test("leaves a broken file alone, stores no password, and says what Codex still needs", async () => {
    const { node, home } = sandbox();
    const file = join(home, ".codex/hooks.json");
    expect((await node(BIN, "hook", "install", "codex")).stdout).toContain("trust the hook");
    expect((await node(BIN, "hook", "install", "codex", "--store", "postgres://u:pw@127.0.0.1/db")).stderr).toContain(
      "password",
    );
    writeFileSync(file, '{\n"hooks": ');
    expect(await node(BIN, "hook", "install", "codex")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("line 2"),
    });
    expect(readFileSync(file, "utf8")).toBe('{\n"hooks": ');
  });
});

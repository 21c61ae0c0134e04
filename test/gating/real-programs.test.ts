import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { open } from "../../src/index.js";
import { DIALECTS } from "../../src/integrations/hooks/dialects.js";
import { briefing } from "../../src/questions/briefing.js";
import { BIN } from "../support/cli.js";
import { skipWithout } from "../support/outside.js";
import { CLAUDE_TYPES, hasPrograms, NEEDS, NODE_22, program, sandbox, script } from "./support/isolated.js";
import { textOf } from "./support/scene.js";

const QUIET_GEMINI = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: "gemini-api-key" } },
};

async function withStore() {
  const box = sandbox();
  const hub = await open({ store: join(box.work, ".handraise/handraise.db") });
  onTestFinished(() => hub.close());
  /** Answers the next question, unless the program ends first. */
  const answer = async (running, outcome, text = undefined) => {
    const opened = vi.waitUntil(async () => (await hub.questions.list()).items[0], { timeout: 150_000 });
    const question = await Promise.race([opened, running]);
    expect(question, question.stderr).toHaveProperty("id");
    await hub.answer(question.id, { by: "p1", outcome, text });
    return question;
  };
  return { ...box, hub, answer };
}

function printed({ code, stdout, stderr }) {
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

describe.skipIf(skipWithout(hasPrograms))(`real programs ${NEEDS}`, { timeout: 240_000 }, () => {
  test.each(["codex", "gemini"])("%s runs an approved command, and not a refused or unanswered one", async (agent) => {
    const { node, home, work, hub, answer } = await withStore();
    mkdirSync(join(home, ".gemini"));
    writeFileSync(join(home, ".gemini/settings.json"), JSON.stringify(QUIET_GEMINI));
    printed(await node(BIN, "hook", "install", agent, "--starter-rules", "--wait", "8s", "--json"));
    const commands = ["touch approved", "touch refused", "ls"];
    const running = node(script("stand-in.mjs"), agent, program(agent), ...commands, "touch unanswered");
    const question = await answer(running, "approved");
    expect([question.message, briefing(question).content.text]).toEqual([
      expect.stringContaining(work),
      "touch approved",
    ]);
    await answer(running, "rejected", "Not on a Friday");
    const told = printed(await running);
    expect(told.slice(1)).toEqual(
      ["Not on a Friday", "approved", "Nobody"].map((words) => expect.stringContaining(words)),
    );
    expect(readdirSync(work).filter((name) => !name.startsWith("."))).toEqual(["approved"]);
    expect((await hub.questions.list({ status: "withdrawn" })).items).toHaveLength(1);
  });

  test("the conformance runner gives the same results through the gateway as directly", async () => {
    const { node, hub } = await withStore();
    await hub.rules.set([{ action: "allow" }]);
    const run = node(script("conformance.mjs"), NODE_22, program("conformance"), script("conformance-server.mjs"), BIN);
    const { direct, gated } = printed(await run);
    expect(gated).toEqual(direct);
    expect(Object.values(direct).filter((status) => status === "SUCCESS").length).toBeGreaterThanOrEqual(40);
  });

  test("the filesystem server reads freely, and writes only what is approved", async () => {
    const { node, hub, work, answer } = await withStore();
    await hub.rules.set([{ kind: "files/*", when: "metadata.readOnly", action: "allow" }]);
    const [yes, no] = [join(work, "yes.txt"), join(work, "no.txt")];
    const calls = [
      ["write_file", { path: yes, content: "one" }],
      ["write_file", { path: no, content: "two" }],
      ["read_text_file", { path: yes }],
    ];
    const gateway = [BIN, "gateway", "--name", "files", "--trusted", "--", program("mcp-server-filesystem"), work];
    const running = node(script("filesystem-client.mjs"), JSON.stringify(calls), process.execPath, ...gateway);
    expect(briefing(await answer(running, "approved")).content.text).toMatch(/yes\.txt\n@@.*\n\+one$/);
    await answer(running, "rejected", "Not that one");
    const [, refused, read] = printed(await running);
    expect([refused.isError, textOf(refused), textOf(read)]).toEqual([
      true,
      expect.stringContaining("Not that one"),
      "one",
    ]);
    expect(existsSync(no)).toBe(false);
  });

  test("Claude Code's published types take our replies and settings, and describe what we read", async () => {
    const { node, home, work } = sandbox();
    printed(await node(BIN, "hook", "install", "claude-code", "--json"));
    const { events, allow, refuse } = DIALECTS["claude-code"];
    const replies = events.flatMap((name) => {
      const event = { hook_event_name: name, tool_name: "Bash", tool_input: {} };
      return [allow(event, undefined), allow(event, { command: "ls" }), refuse(name, "No")];
    });
    const lines = [
      `import type * as Claude from ${JSON.stringify(CLAUDE_TYPES)};`,
      `export const replies: Claude.SyncHookJSONOutput[] = ${JSON.stringify(replies)};`,
      `export const settings: Claude.Settings = ${readFileSync(join(home, ".claude/settings.json"), "utf8")};`,
      "declare const sent: Claude.PreToolUseHookInput | Claude.PermissionRequestHookInput;",
      `export const read: { hook_event_name: "${events.join('" | "')}"; tool_name: string; tool_input: unknown; cwd: string; session_id: string } = sent;`,
      "// @ts-expect-error",
      `export const wrong: Claude.SyncHookJSONOutput = ${JSON.stringify(replies[0]).replace('"allow"', '"yes"')};`,
    ];
    writeFileSync(join(work, "check.ts"), lines.join("\n"));
    const compiler = script("../../../node_modules/.bin/tsc");
    const checked = await node(compiler, "--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "check.ts");
    expect(checked).toMatchObject({ code: 0, stdout: "" });
  });
});

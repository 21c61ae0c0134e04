import { writeFileSync } from "node:fs";
import { createServer as listen } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { AGENTS } from "../../src/integrations/hooks/dialects.js";
import { starterRules } from "../../src/integrations/hooks/starter-rules.js";
import { briefing } from "../../src/questions/briefing.js";
import { createServer } from "../../src/server/index.js";
import { cli, startCli } from "../support/cli.js";
import { scene } from "./support/scene.js";

const EVENT = { "claude-code": "PreToolUse", codex: "PreToolUse", gemini: "BeforeTool" };
const SHELL = { "claude-code": "Bash", codex: "Bash", gemini: "run_shell_command" };

const eventOf = (agent, tool_input = { command: "git push" }, more = {}) =>
  JSON.stringify({
    hook_event_name: EVENT[agent],
    session_id: "s1",
    cwd: "/srv/app",
    tool_name: SHELL[agent],
    tool_input,
    ...more,
  });

/** What the program would do, by its own reading of a hook's output. */
function obeyed(agent, { code, stdout, stderr }) {
  if (code === 2) return { refused: stderr };
  expect(code, stderr).toBe(0);
  const reply = stdout ? JSON.parse(stdout) : {};
  const own = reply.hookSpecificOutput ?? {};
  if (agent === "gemini")
    return reply.decision === "deny" ? { refused: reply.reason } : { runs: own.tool_input ?? true };
  if (own.permissionDecision === "deny") return { refused: own.permissionDecisionReason };
  if (agent === "codex") expect(stdout).toBe("");
  else expect(own.permissionDecision).toBe("allow");
  return { runs: own.updatedInput ?? true };
}

async function hookScene(agent) {
  const s = await scene();
  const hook = async (input = eventOf(agent), flags = ["--store", s.store], env = {}) =>
    obeyed(agent, await cli(["hook", agent, ...flags], { cwd: s.folder, input, env }));
  return { ...s, hook };
}

describe.each(AGENTS)("%s", (agent) => {
  test("runs what is approved, asks anew, and passes on the words of a refusal", async () => {
    const { hook, asked, answer } = await hookScene(agent);
    const first = hook();
    expect(await asked()).toMatchObject({
      kind: `${agent}/${SHELL[agent]}`,
      content: { command: "git push" },
      grants: true,
    });
    await answer("approved");
    expect(await first).toEqual({ runs: true });
    const second = hook();
    await answer("rejected", { text: "Open a pull request instead" });
    expect((await second).refused).toContain("Open a pull request instead");
  });

  test("refuses when nobody answers, and withdraws its question", async () => {
    const { hook, store, all } = await hookScene(agent);
    expect((await hook(undefined, ["--store", store, "--wait", "2s"])).refused).toContain("Nobody answered");
    expect(await all()).toMatchObject([{ status: "withdrawn" }]);
  });

  test("never lets the original run in place of an edit", async () => {
    const { hook, answer } = await hookScene(agent);
    const edited = hook(eventOf(agent, { command: "git push", timeout: 5 }));
    await answer("approved", { edited: { command: "git push --dry-run" } });
    if (agent === "claude-code") expect(await edited).toEqual({ runs: { command: "git push --dry-run" } });
    else expect((await edited).refused).toContain("git push --dry-run");
  });

  test("refuses what is no event", async () => {
    const { hook, all } = await hookScene(agent);
    expect((await hook("{")).refused).toContain("not JSON");
    expect(await all()).toEqual([]);
  });
});

test("Gemini CLI runs an edit that removes nothing", async () => {
  const { hook, answer } = await hookScene("gemini");
  const edited = hook();
  await answer("approved", { edited: { command: "git fetch" } });
  expect(await edited).toEqual({ runs: { command: "git fetch" } });
});

test("every failure of its own is a refusal", async () => {
  const { hook, folder, store } = await hookScene("codex");
  writeFileSync(join(folder, "junk.db"), "not a database, but long enough to be read as one".repeat(50));
  const silent = listen(() => {}).listen(0, "127.0.0.1");
  await new Promise((resolve) => silent.on("listening", resolve));
  onTestFinished(() => void silent.close());
  const hanging = hook(undefined, ["--server", `http://127.0.0.1:${silent.address().port}`, "--wait", "1s"]);
  for (const flags of [
    ["--store", join(folder, "junk.db")],
    ["--store", store, "--wait", "soon"],
    ["--store", store, "--no-such-flag"],
    ["--store", store, "--config", "missing.yaml"],
    ["--server", "not an address"],
  ]) {
    expect((await hook(undefined, flags)).refused, flags.join(" ")).toBeTruthy();
  }
  expect((await hook(eventOf("codex", {}, { hook_event_name: "Stop" }))).refused).toContain("hook_event_name");
  expect((await hanging).refused).toContain("in time");
});

test("a hook that is stopped refuses, and withdraws its question", async () => {
  const { folder, store, asked, all } = await scene();
  const { child, done } = startCli(["hook", "gemini", "--store", store], { cwd: folder });
  child.stdin.end(eventOf("gemini"));
  await asked();
  child.kill("SIGTERM");
  expect(obeyed("gemini", await done).refused).toBeTruthy();
  expect(await all()).toMatchObject([{ status: "withdrawn" }]);
});

test("through a server: rules, a grant that stays in its folder, and a bad token", async () => {
  const { hub, hook, answer, folder } = await hookScene("claude-code");
  const server = createServer(hub, { inbox: false });
  onTestFinished(() => server.close());
  const url = await server.listen({ port: 0 });
  writeFileSync(join(folder, "token"), `${(await server.tokens.create({ for: "laptop", role: "agent" })).token}\n`);
  const run = (command, more = {}, wait = "1m") =>
    hook(eventOf("claude-code", { command }, more), ["--server", url, "--token-file", "token", "--wait", wait]);
  await hub.rules.set([
    { name: "no removing", command: "rm", action: "refuse", reason: "Use the bin." },
    { command: "ls", action: "allow" },
  ]);
  expect(await run("ls -l")).toEqual({ runs: true });
  expect((await run("ls && rm x")).refused).toMatch(/no removing.*Use the bin/);
  const asTenant = ["--server", url, "--token-file", "token", "--tenant", "acme"];
  expect((await hook(eventOf("claude-code", { command: "ls" }), asTenant)).refused).toContain("acme");
  const first = run("make");
  await answer("approved", { grant: {} });
  expect(await first).toEqual({ runs: true });
  expect(await run("make")).toEqual({ runs: true });
  expect((await run("make", { cwd: "/srv/other" }, "1s")).refused).toContain("Nobody answered");
  expect((await hook(undefined, ["--server", url], { HANDRAISE_TOKEN: "wrong" })).refused).toBeTruthy();
});

test("with a named store, only the named settings are read, and only for a question that goes to people", async () => {
  const { hub, hook, folder, store } = await hookScene("codex");
  writeFileSync(join(folder, "handraise.yaml"), "nonsense: [");
  await hub.rules.set([{ command: "ls", action: "allow" }]);
  const flags = ["--store", store, "--config", "handraise.yaml"];
  expect(await hook(eventOf("codex", { command: "ls" }), flags)).toEqual({ runs: true });
  expect((await hook(undefined, flags)).refused).toContain("handraise.yaml");
  expect((await hook(undefined, ["--store", store, "--wait", "1s"])).refused).toContain("Nobody answered");
});

test("a tenant's hook goes by that tenant's rules", async () => {
  const { hub, hook, store } = await hookScene("codex");
  await hub.rules.set([{ action: "allow" }]);
  await hub.tenant("acme").rules.set([{ name: "acme's own", action: "refuse" }]);
  expect((await hook(undefined, ["--store", store, "--tenant", "acme"])).refused).toContain("acme's own");
});

test("a file that is replaced is shown as a diff, in its folder", async () => {
  const { hook, folder, asked, answer } = await hookScene("claude-code");
  writeFileSync(join(folder, "a.conf"), "port=1\nPASSWORD=hunter22\nhost=a\n");
  const done = hook(
    eventOf("claude-code", { file_path: "a.conf", content: "port=2\nhost=a\n" }, { tool_name: "Write", cwd: folder }),
  );
  const { message, content } = briefing(await asked());
  expect(message).toContain(folder);
  expect(content).toMatchObject({
    type: "diff",
    text: "--- a.conf\n+++ a.conf\n@@ the whole file\n-port=1\n-PASSWORD=••••••\n+port=2\n host=a",
  });
  await answer("approved");
  await done;
});

test.each(AGENTS)("the starter rules of %s allow looking, and nothing else", async (agent) => {
  const { hub } = await scene();
  await hub.rules.set(starterRules(agent));
  const action = async (tool, content) => (await hub.rules.test({ kind: `${agent}/${tool}`, content })).action;
  for (const command of [
    "ls -la",
    "git status && git diff HEAD~1 | head -20",
    "grep -rn 'a b' src",
    "git log --oneline -5",
  ]) {
    expect(await action(SHELL[agent], { command }), command).toBe("allow");
  }
  const others = [
    "cat a > b",
    "cat .env",
    "git diff --output=a",
    "'g'it diff --output=a",
    "git log --o'u'tput=a",
    "git diff '-'-o\\utput=a",
    "git diff --{o,o}utput=a",
  ];
  for (const command of [...others, "ls; make", "git -c core.pager=x log", "find . -delete"]) {
    expect(await action(SHELL[agent], { command }), command).toBe("ask");
  }
  const reader = { "claude-code": "Read", codex: "view_image", gemini: "read_file" }[agent];
  expect(await action(reader, { file_path: "src/a.ts", limit: 5 })).toBe("allow");
  expect(await action(reader, { file_path: "/home/p1/.ssh/id_rsa" })).toBe("ask");
  expect(await action(reader, { include: ["src/a.ts", 1] })).toBe("allow");
  expect(await action(reader, { include: ["src/a.ts", ".env"] })).toBe("ask");
  expect(await action("Write", { file_path: "src/a.ts", content: "" })).toBe("ask");
});

// Does what Claude Code does before it runs a shell command: it calls the hook in this folder's settings.
// It only reports the verdict, and never runs the command.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const command = process.argv[2];
const file = ".claude/settings.json";
const hook = existsSync(file) && JSON.parse(readFileSync(file, "utf8")).hooks?.PreToolUse?.at(-1)?.hooks[0].command;
if (!hook) {
  console.error(`${file} has no hook. Install it with --project, as the guide says.`);
  process.exit(1);
}
const event = { hook_event_name: "PreToolUse", cwd: process.cwd(), tool_name: "Bash", tool_input: { command } };

console.log(`The agent wants to run: ${command}`);
const verdict = JSON.parse(execSync(hook, { input: JSON.stringify(event) })).hookSpecificOutput;
if (verdict.permissionDecision === "allow") console.log(`Allowed: ${verdict.updatedInput?.command ?? command}`);
else console.log(`Refused: ${verdict.permissionDecisionReason}`);

// Does what Claude Code does before it runs a shell command: it calls the hook in this folder's settings.
// It only reports the verdict, and never runs the command.
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";

const command = process.argv[2];
const settings = JSON.parse(readFileSync(".claude/settings.json", "utf8"));
const hook = settings.hooks.PreToolUse.at(-1).hooks[0].command;
const event = { hook_event_name: "PreToolUse", cwd: process.cwd(), tool_name: "Bash", tool_input: { command } };

console.log(`The agent wants to run: ${command}`);
const verdict = JSON.parse(execSync(hook, { input: JSON.stringify(event) })).hookSpecificOutput;
if (verdict.permissionDecision === "allow") console.log(`Allowed: ${verdict.updatedInput?.command ?? command}`);
else console.log(`Refused: ${verdict.permissionDecisionReason}`);

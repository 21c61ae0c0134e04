// `npm start`: `handraise serve examples/demo`, with questions waiting. Flags after `--` go to `serve`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { main } from "../dist/cli/main.js";
import { seed } from "../examples/demo/seed.mjs";

const USUAL_PORT = 8000;
const GATED_COMMAND = "npm run migrate -- --env staging";
const demo = (path) => fileURLToPath(new URL(`../examples/demo/${path}`, import.meta.url));

async function isFree(port) {
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch {
    return false;
  }
  await once(probe.close(), "close");
  return true;
}

/** Calls the real hook as a coding agent would, and prints its verdict. Returns a function that stops it. */
function startCodingAgent(store) {
  const bin = fileURLToPath(new URL("../dist/cli/bin.js", import.meta.url));
  const hook = spawn(process.execPath, [bin, "hook", "claude-code", "--store", store, "--wait", "8h"], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  const call = { tool_name: "Bash", tool_input: { command: GATED_COMMAND } };
  hook.stdin.end(JSON.stringify({ hook_event_name: "PreToolUse", cwd: "/projects/shop", ...call }));
  const told = json(hook.stdout).then(
    ({ hookSpecificOutput: { permissionDecision, permissionDecisionReason, updatedInput = call.tool_input } }) =>
      console.log(
        permissionDecision === "allow"
          ? `The coding agent would now run: ${updatedInput.command}`
          : `The coding agent is told: ${permissionDecisionReason}`,
      ),
    (error) => console.error(`The coding agent's hook gave no verdict: ${error.message}`),
  );
  // The hook withdraws its question as it ends, and the next start must find that done.
  return async () => {
    hook.kill();
    await told;
  };
}

const args = process.argv.slice(2);
const { values } = parseArgs({ args, strict: false, options: { store: { type: "string" }, port: { type: "string" } } });
// HANDRAISE_STORE and ./handraise.yaml are passed over, so that made-up questions reach no real store or channel.
const store = typeof values.store === "string" ? values.store : ".handraise/demo.db";
const port = values.port === undefined && !(await isFree(USUAL_PORT)) ? 0 : USUAL_PORT;
if (port === 0) console.error(`Port ${USUAL_PORT} is taken, so the demo uses another.`);
let stopCodingAgent;
try {
  if (!values.help && (await seed(store))) stopCodingAgent = startCodingAgent(store);
} catch (error) {
  console.error(`The demo's questions could not be added: ${error.message}`);
}
const usual = ["--store", store, "--config", demo("handraise.yaml"), "--port", String(port), "--sign-in"];
const exitCode = await main(["serve", demo(""), ...usual, ...args]);
await stopCodingAgent?.();
process.exit(exitCode);

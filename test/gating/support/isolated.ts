import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { tempFolder } from "../../support/hubs.js";

const CACHE = fileURLToPath(new URL("../../../.cache/agents/", import.meta.url));
const PATH = `${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`;
/** A network with only loopback. As the first process of its own namespace, it takes all that it started with it. */
const UNSHARE = [
  "--map-root-user",
  "--net",
  "--pid",
  "--kill-child",
  "--mount-proc",
  "sh",
  "-c",
  'ip link set lo up && exec "$@"',
  "sh",
];

export const NEEDS = "(needs .ci/install/agents.sh, and Linux's user namespaces)";
export const canIsolate = spawnSync("unshare", [...UNSHARE, "true"], { env: { PATH } }).status === 0;
export const hasPrograms = canIsolate && existsSync(join(CACHE, "installed"));
export const program = (name: string) => join(CACHE, "node_modules/.bin", name);
export const NODE_22 = join(CACHE, "../node22/bin/node");
export const CLAUDE_TYPES = join(CACHE, "types/node_modules/@anthropic-ai/claude-agent-sdk/sdk.js");
export const script = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** A scratch home and folder, in which programs run with an empty environment and no way out to the network. */
export function sandbox() {
  const root = tempFolder();
  const [home, work] = [join(root, "home"), join(root, "my work")];
  for (const folder of [home, work]) mkdirSync(folder);
  const start = (words: string[], input = "") => {
    const child = spawn("unshare", [...UNSHARE, ...words], { cwd: work, env: { PATH, HOME: home, TMPDIR: root } });
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (seen[name] += text));
    child.stdin.on("error", () => {}).end(input);
    const done = new Promise((resolve) => child.on("close", (code) => resolve({ code, ...seen })));
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await done;
    });
    return done;
  };
  return { root, home, work, run: start, node: (...args: string[]) => start([process.execPath, ...args]) };
}

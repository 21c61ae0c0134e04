import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { open } from "../dist/index.js";
import { starterRules } from "../dist/integrations/hooks/starter-rules.js";
import { createServer } from "../dist/server/index.js";
import { median, rounded } from "./figures.js";

const BIN = fileURLToPath(new URL("../dist/cli/bin.js", import.meta.url));
const EVENT = {
  cwd: "/srv/app",
  tool_name: "Bash",
  tool_input: { command: "git status" },
};

/**
 * A hook on a command that a rule allows, against a bare start of Node, in turn. The figures are processor time,
 * which other work on the machine disturbs least. The server's own is not counted.
 */
export async function hookCost(store: string, repeats: number): Promise<Record<string, number>> {
  const hub = await open({ store });
  await hub.rules.set([...starterRules("claude-code"), { command: "git status", action: "allow" }]);
  const server = createServer(hub, { inbox: false });
  const url = await server.listen({ port: 0 });
  const { token } = await server.tokens.create({ for: "bench", role: "agent" });
  const hook = (agent: string, ...flags: string[]): string[] => [BIN, "hook", agent, ...flags];
  // Only Claude Code has the starter rules here, so Gemini CLI's call is allowed by the last rule.
  const commands = [
    ["--eval", ""],
    hook("claude-code", "--server", url),
    hook("gemini", "--store", store),
    hook("claude-code", "--store", store),
  ];
  const times = commands.map((): number[] => []);
  try {
    for (let repeat = 0; repeat < repeats; repeat++) {
      for (const [index, args] of commands.entries())
        times[index]?.push(await processorMs(args, token, dirname(store)));
    }
  } finally {
    await server.close();
    await hub.close();
  }
  const [nodeMs = 0, serverMs = 0, storeMs = 0, starterMs = 0] = times.map(median).map(rounded);
  return { nodeMs, serverMs, storeMs, starterMs };
}

/** In an empty environment, since a variable such as NODE_EXTRA_CA_CERTS slows every start and would flatter the ratios. */
function processorMs(args: string[], token: string, cwd: string): Promise<number> {
  const env = { HANDRAISE_TOKEN: token, TIMEFORMAT: "%3U %3S" };
  return new Promise((resolve, reject) => {
    const words = ["--norc", "-c", 'time "$@"', "bash", process.execPath, ...args];
    const child = execFile("/bin/bash", words, { env, cwd }, (error, stdout, stderr) => {
      if (error || (args[0] === BIN && !stdout.includes('"allow"'))) return reject(error ?? new Error(stdout));
      const [user = Number.NaN, system = Number.NaN] = stderr.split(" ").map(Number);
      resolve(1000 * (user + system));
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(EVENT));
  });
}

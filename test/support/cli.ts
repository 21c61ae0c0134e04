import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const BIN = fileURLToPath(new URL("../../dist/cli/bin.js", import.meta.url));

export interface CliOptions {
  cwd: string;
  env?: Record<string, string | undefined>;
  /** Written to standard input, which is then closed. */
  input?: string;
}

/** Starts node with standard input left open. It is killed when the test ends. */
export function startNode(args: string[], { cwd, env }: CliOptions) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(HANDRAISE|OPENAI|ANTHROPIC)_/.test(name));
  const child = spawn(process.execPath, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  const seen = { stdout: "", stderr: "" };
  const watchers = new Set<() => void>();
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      seen[name] += text;
      for (const watcher of watchers) watcher();
    });
  }
  child.stdin.on("error", () => {});
  const closed = new Promise<number | null>((resolve) => child.on("close", resolve));
  const done = closed.then((code) => ({
    code,
    ...seen,
    get json() {
      return JSON.parse(seen.stdout);
    },
  }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  /** Resolves with the match once either stream has printed it. */
  const printed = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(seen.stdout) ?? pattern.exec(seen.stderr);
        if (match) resolve(match);
      };
      watchers.add(look);
      look();
      closed.then(() => reject(new Error(`It ended without printing ${pattern}:\n${seen.stdout}${seen.stderr}`)));
    });
  return { child, done, printed };
}

export function startCli(args: string[], options: CliOptions) {
  return startNode([BIN, ...args], options);
}

export function runNode(args: string[], options: CliOptions) {
  const { child, done } = startNode(args, options);
  child.stdin.end(options.input ?? "");
  return done;
}

/** Runs the built command to its end. */
export function cli(args: string[], options: CliOptions) {
  return runNode([BIN, ...args], options);
}

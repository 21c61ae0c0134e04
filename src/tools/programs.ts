import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { CallContext, Requirement } from "./definition.js";
import { DEFAULT_INTERPRETER, runProcess } from "./run-process.js";

const IS_WINDOWS = process.platform === "win32";
/** Of each stream, so that a result stays well within what a model is shown. */
const LONGEST_OUTPUT = 40_000;
export const LONGEST_RUN_SECONDS = 600;

export interface CommandResult {
  command: string[];
  /** Null if it was stopped. */
  returncode: number | null;
  timed_out?: true;
  timeout?: number;
  error?: string;
  stdout: string;
  stderr: string;
}

export function isInstalled(command: string): boolean {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const endings = IS_WINDOWS ? [".exe", ".cmd"] : [""];
  return folders.some((folder) => endings.some((ending) => existsSync(join(folder, command + ending))));
}

export function program(command: string, howToGet: string): Requirement {
  return { isMet: () => isInstalled(command), advice: `the program ${command}, which is not on the PATH. ${howToGet}` };
}

/** The workspace's own Python once `uv` has made one, so that code finds the packages that were installed for it. */
export function interpreterIn(folder: string): string {
  const own = join(folder, ".venv", IS_WINDOWS ? "Scripts/python.exe" : "bin/python");
  return existsSync(own) ? own : DEFAULT_INTERPRETER;
}

/** Runs a program in the workspace. A failure is a result, for the model to read. */
export async function runCommand(
  command: readonly [string, ...string[]],
  { workspace, signal }: CallContext,
  timeoutSeconds: number,
  env: Record<string, string> = {},
): Promise<CommandResult> {
  const { stdout, stderr, exitCode, stopped } = await runProcess({
    command: command[0],
    args: command.slice(1),
    folder: workspace.root,
    // Unbuffered, so that what a program printed before its time ran out is not lost.
    env: { PYTHONUNBUFFERED: "1", PYTHONIOENCODING: "utf-8", NO_COLOR: "1", ...env },
    timeoutSeconds,
    signal,
  });
  const reasons = {
    time: { timed_out: true, timeout: timeoutSeconds, error: `It was stopped after ${timeoutSeconds} seconds.` },
    output: { error: "It was stopped for printing over 1 MB." },
  } as const;
  return {
    command: [...command],
    returncode: stopped ? null : exitCode,
    ...(stopped && reasons[stopped]),
    stdout: shortened(stdout.toString()),
    stderr: shortened(stderr.toString()),
  };
}

/** Keeps both ends, since a traceback comes last. */
function shortened(text: string): string {
  if (text.length <= LONGEST_OUTPUT) return text;
  const half = LONGEST_OUTPUT / 2;
  return `${text.slice(0, half)}\n[${text.length - LONGEST_OUTPUT} characters are left out]\n${text.slice(-half)}`;
}

import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { HandraiseError } from "../../base/errors.js";
import type { Mapping } from "../../base/options.js";

export interface PythonRequest extends Mapping {
  readonly operation: "script" | "call" | "tool" | "describe_tool" | "describe_model" | "provide" | "check";
  /** Folders to import from. */
  readonly paths: readonly string[];
}

export interface PythonReply {
  readonly value?: unknown;
  /** The state keys that the code set or removed. */
  readonly changed?: Mapping;
  readonly removed?: string[];
  /** The callback data of a provider that left its question pending. */
  readonly pending?: Mapping;
}

/** The compiler does not copy it to dist/, so the package ships it where it is. */
const BRIDGE = fileURLToPath(new URL("../../../src/formats/code/python-bridge.py", import.meta.url));
const HAS_PROCESS_GROUPS = process.platform !== "win32";
const INTERPRETER = HAS_PROCESS_GROUPS ? "python3" : "python";
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

/** Runs one request in a new Python process. An abort, or the end of this process, kills it and its children. */
export async function runPython(request: PythonRequest, signal?: AbortSignal): Promise<PythonReply> {
  signal?.throwIfAborted();
  const line = `${JSON.stringify(request, refuseLossyValues)}\n`;
  const child = spawn(INTERPRETER, ["-B", "-u", "-X", "utf8", BRIDGE], {
    stdio: ["pipe", "pipe", "inherit"],
    detached: HAS_PROCESS_GROUPS,
  });
  const kill = (): void => {
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    process.kill(HAS_PROCESS_GROUPS ? -child.pid : child.pid, "SIGKILL");
  };
  const chunks: Buffer[] = [];
  let bytes = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) kill();
    else chunks.push(chunk);
  });
  // A failed write means that Python has ended, which is reported below. The pipe stays open: Python watches it.
  child.stdin.on("error", () => undefined).write(line);
  signal?.addEventListener("abort", kill);
  const ending = await new Promise<string>((resolve, reject) => {
    child.on("error", (cause) => reject(cannotStart(cause)));
    child.on("close", (code, signalName) => resolve(signalName ?? `exit code ${code}`));
  }).finally(() => signal?.removeEventListener("abort", kill));

  signal?.throwIfAborted();
  if (bytes > MAX_REPLY_BYTES) throw new HandraiseError("too_large", "Python returned more than the limit of 64 MB.");
  const reply = readReply(Buffer.concat(chunks).toString(), ending);
  if (reply.error !== undefined) throw new HandraiseError("step_failed", reply.error);
  return reply;
}

function readReply(output: string, ending: string): PythonReply & { error?: string } {
  try {
    return JSON.parse(output.slice(output.lastIndexOf("\n") + 1));
  } catch {
    return { error: `Python ended (${ending}) without a result. Anything it printed is on standard error.` };
  }
}

function cannotStart(cause: Error): HandraiseError {
  const message = `This flow has Python code, and ${INTERPRETER} could not be started. Install Python 3 and put it on the PATH.`;
  return new HandraiseError("missing_dependency", message, { cause });
}

function refuseLossyValues(key: string, value: unknown): unknown {
  if (typeof value !== "bigint" && !(value instanceof Map) && !(value instanceof Set)) return value;
  const kind = typeof value === "bigint" ? "bigint" : value.constructor.name;
  throw new HandraiseError(
    "unstorable_value",
    `"${key}" is a ${kind}, which cannot be passed to Python. Use JSON data.`,
  );
}

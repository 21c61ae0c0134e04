import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { LONGEST_TIMEOUT } from "../base/clock.js";

const HAS_PROCESS_GROUPS = process.platform !== "win32";
const MOST_OUTPUT_BYTES = 1024 * 1024;
/** What an interpreter needs to start and find its packages. Nothing else is passed on, since it may be a secret. */
const PASSED_ON =
  /^(?:PATH|PATHEXT|HOME|USERPROFILE|SYSTEMROOT|TMPDIR|TEMP|TMP|TZ|LANG|LC_ALL|LC_CTYPE|DISPLAY|VIRTUAL_ENV|CONDA_PREFIX|PYENV_ROOT|PYENV_VERSION|PYTHONPATH|PYTHONHOME|LD_LIBRARY_PATH)$/i;

export const DEFAULT_INTERPRETER = HAS_PROCESS_GROUPS ? "python3" : "python";

export interface ProcessRequest {
  command: string;
  args: readonly string[];
  folder: string;
  env: Record<string, string>;
  timeoutSeconds: number;
  signal: AbortSignal;
}

export interface ProcessEnd {
  stdout: Buffer;
  stderr: Buffer;
  /** Null if a signal ended it. */
  exitCode: number | null;
  /** Why we stopped it, if we did. */
  stopped?: "time" | "output";
}

/** Runs model-written code within limits of time and output. It rejects if the command cannot be started. */
export async function runProcess(request: ProcessRequest): Promise<ProcessEnd> {
  const { command, args, folder, signal } = request;
  signal.throwIfAborted();
  const inherited = Object.entries(process.env).filter(([name]) => PASSED_ON.test(name));
  const child = spawn(command, args, {
    cwd: folder,
    env: { ...Object.fromEntries(inherited), ...request.env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: HAS_PROCESS_GROUPS,
  });
  let stopped: ProcessEnd["stopped"];
  const killAll = (): void => {
    try {
      if (child.pid !== undefined) process.kill(HAS_PROCESS_GROUPS ? -child.pid : child.pid, "SIGKILL");
    } catch {
      // Nothing of it is left.
    }
  };
  const stop = (why: ProcessEnd["stopped"]): void => {
    stopped ??= why;
    killAll();
    // A child that left the process group may still hold the pipes.
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  };
  const [stdout = [], stderr = []] = [child.stdout, child.stderr].map((pipe) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    pipe.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MOST_OUTPUT_BYTES) stop("output");
      else chunks.push(chunk);
    });
    return chunks;
  });
  const onAbort = (): void => stop(undefined);
  const timer = setTimeout(stop, Math.min(request.timeoutSeconds * 1000, LONGEST_TIMEOUT), "time");
  signal.addEventListener("abort", onAbort);
  const watchdog = startWatchdog(child.pid);
  child.once("exit", killAll);
  try {
    const exitCode = await new Promise<number | null>((resolve, reject) => {
      child.once("error", reject).once("close", resolve);
    });
    signal.throwIfAborted();
    return { stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr), exitCode, stopped };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
    watchdog?.kill("SIGKILL");
  }
}

/** Our timer dies with this process, so a watchdog kills the group when its pipe from us closes. */
function startWatchdog(group: number | undefined): ChildProcess | undefined {
  if (!HAS_PROCESS_GROUPS || group === undefined) return undefined;
  const options: SpawnOptions = { stdio: ["pipe", "ignore", "ignore"], detached: true, env: {} };
  // Where there is no shell there is no watchdog, and the time limit still holds.
  return spawn("/bin/sh", ["-c", `read _; kill -s KILL -- -${group}`], options).on("error", () => undefined);
}

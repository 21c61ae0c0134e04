import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { HandraiseError } from "../../base/errors.js";
import type { Mapping } from "../../base/options.js";
import { PYTHON_BRIDGE } from "./python-bridge.embedded.js";

export interface BridgeReply extends Mapping {
  readonly error?: string;
  /** A module that the process imported has been edited since, so it did nothing. */
  readonly isStale?: true;
}

/** Runs the program in the last argument. `-c` would let a file in the current folder stand in for a standard module. */
const LAUNCHER = "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop())";
const HAS_PROCESS_GROUPS = process.platform !== "win32";
const INTERPRETER = HAS_PROCESS_GROUPS ? "python3" : "python";
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const NEWLINE = 10;
/** How long a process may take to leave, once it is told to, before it is killed. */
const GRACE_MS = 5000;

/** One process of the bridge. Between calls it does not keep Node running, and it ends when Node does. */
export class PythonProcess {
  readonly #child = spawn(INTERPRETER, ["-B", "-u", "-X", "utf8", "-c", LAUNCHER, PYTHON_BRIDGE], {
    stdio: ["pipe", "pipe", "inherit"],
    detached: HAS_PROCESS_GROUPS,
  });

  /** Gives how it ended, or why it did not start. */
  readonly #ended = new Promise<string | Error>((resolve) => {
    this.#child.on("error", resolve).on("close", (code, signal) => resolve(signal ?? `exit code ${code}`));
  });

  constructor() {
    // A failed write means that Python has ended, which `send` reports.
    this.#child.stdin.on("error", () => undefined);
  }

  get isAlive(): boolean {
    return this.#child.pid !== undefined && this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** An abort, or the end of this process, kills Python and its children. */
  async send(line: string, signal: AbortSignal | undefined): Promise<BridgeReply> {
    signal?.throwIfAborted();
    const { stdin, stdout } = this.#child;
    const chunks: Buffer[] = [];
    let bytes = 0;
    const replied = new Promise<undefined>((resolve) => {
      stdout.on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > MAX_REPLY_BYTES) return this.#kill();
        chunks.push(chunk);
        // What Python printed while it started comes before the reply, which begins with a zero byte.
        if (chunk.at(-1) === NEWLINE && chunks.some((one) => one.includes(0))) resolve(undefined);
      });
    });
    const kill = (): void => this.#kill();
    signal?.addEventListener("abort", kill);
    this.#holdNode("ref");
    stdin.write(line);
    const ending = await Promise.race([replied, this.#ended]);
    this.#holdNode("unref");
    stdout.removeAllListeners("data");
    signal?.removeEventListener("abort", kill);

    signal?.throwIfAborted();
    if (ending instanceof Error) throw cannotStart(ending);
    if (bytes > MAX_REPLY_BYTES) throw new HandraiseError("too_large", "Python returned more than the limit of 64 MB.");
    if (ending)
      return { error: `Python ended (${ending}) without a result. Anything it printed is on standard error.` };
    const output = Buffer.concat(chunks);
    return JSON.parse(output.subarray(output.lastIndexOf(0) + 1).toString());
  }

  /** Lets Python flush its files and run its exit handlers. */
  async end(): Promise<void> {
    this.#child.stdin.end();
    const timer = setTimeout(() => this.#kill(), GRACE_MS);
    await this.#ended;
    clearTimeout(timer);
  }

  #holdNode(how: "ref" | "unref"): void {
    for (const handle of [this.#child, this.#child.stdin as Socket, this.#child.stdout as Socket]) handle[how]?.();
  }

  #kill(): void {
    const { pid } = this.#child;
    if (pid !== undefined && this.isAlive) process.kill(HAS_PROCESS_GROUPS ? -pid : pid, "SIGKILL");
  }
}

function cannotStart(cause: Error): HandraiseError {
  const message = `This flow has Python code, and ${INTERPRETER} could not be started. Install Python 3 and put it on the PATH.`;
  return new HandraiseError("missing_dependency", message, { cause });
}

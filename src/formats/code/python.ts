import { HandraiseError } from "../../base/errors.js";
import type { Mapping } from "../../base/options.js";
import { type BridgeReply, PythonProcess } from "./python-process.js";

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

const MOST_IDLE = 4;
const LONGEST_IDLE_MS = 10 * 60_000;

/**
 * Runs the Python of one flow. Refs share a process, so that a slow import is paid for once. A process takes one call
 * at a time, since stopping a call means killing it, and calls that overlap get more processes.
 */
export class Python {
  /** `setting` is all that the process took from us when it started. */
  #idle: Array<{ python: PythonProcess; setting: string; timer: NodeJS.Timeout }> = [];

  async run(request: PythonRequest, signal?: AbortSignal): Promise<PythonReply> {
    signal?.throwIfAborted();
    const line = `${JSON.stringify(request, refuseLossyValues)}\n`;
    const setting = JSON.stringify([request.paths, process.cwd(), process.env]);
    const isShared = "ref" in request;
    let reply: BridgeReply;
    do {
      const python = (isShared && this.#take(setting)) || new PythonProcess();
      reply = await python.send(line, signal);
      if (isShared && !reply.isStale) this.#keep(python, setting);
      else await python.end();
    } while (reply.isStale);
    if (reply.error !== undefined) throw new HandraiseError("step_failed", reply.error);
    return reply as PythonReply;
  }

  #take(setting: string): PythonProcess | undefined {
    const found = this.#idle.findLast((idle) => idle.setting === setting && idle.python.isAlive);
    clearTimeout(found?.timer);
    this.#idle = this.#idle.filter((idle) => idle !== found);
    return found?.python;
  }

  #keep(python: PythonProcess, setting: string): void {
    const retire = (leaving: PythonProcess): void => {
      this.#idle = this.#idle.filter((idle) => idle.python !== leaving);
      void leaving.end();
    };
    this.#idle.push({ python, setting, timer: setTimeout(retire, LONGEST_IDLE_MS, python).unref() });
    const [oldest] = this.#idle;
    if (oldest && this.#idle.length > MOST_IDLE) retire(oldest.python);
  }
}

function refuseLossyValues(key: string, value: unknown): unknown {
  if (typeof value !== "bigint" && !(value instanceof Map) && !(value instanceof Set)) return value;
  const kind = typeof value === "bigint" ? "bigint" : value.constructor.name;
  throw new HandraiseError(
    "unstorable_value",
    `"${key}" is a ${kind}, which cannot be passed to Python. Use JSON data.`,
  );
}

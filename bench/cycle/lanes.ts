import { type ChildProcess, fork } from "node:child_process";
import type { Command } from "./lane.js";

export const IN_FLIGHT = 50;
const QUIET = { LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" };

export interface Plan {
  rounds: number;
  /** For the first round, which also warms the compiler. Later ones only warm their store. */
  warmUpMs: number;
  windowMs: number;
}

export function warmUpFor({ warmUpMs }: Plan, round: number): number {
  return round === 0 ? warmUpMs : warmUpMs / 8;
}

export function nextMessage(child: ChildProcess): Promise<number> {
  return new Promise((resolve, reject) => {
    const ended = (): void => reject(new Error("A process of the benchmark ended early."));
    child.once("exit", ended).once("message", (message) => {
      child.off("exit", ended);
      resolve(message as number);
    });
  });
}

/** A process that runs the contender in `cycle/NAME.ts`. */
export class Lane {
  readonly child: ChildProcess;

  constructor(readonly name: string) {
    this.child = fork(new URL("lane.ts", import.meta.url), [name], {
      stdio: [0, 2, 2, "ipc"],
      // DBOS queues queries on each new connection, which its copy of pg warns of.
      execArgv: [...process.execArgv, ...(name === "dbos" ? ["--no-deprecation"] : [])],
      env: { ...process.env, ...QUIET },
    });
  }

  open(store: string): Promise<unknown> {
    return this.ask({ open: store });
  }

  /** Cycles a second. */
  rate(inFlight: number, milliseconds: number): Promise<number> {
    return this.ask({ inFlight, milliseconds });
  }

  close(): Promise<unknown> {
    return this.ask({ close: true });
  }

  private ask(command: Command): Promise<number> {
    this.child.send(command);
    return nextMessage(this.child);
  }
}

export async function withLanes<T>(names: readonly string[], use: (lanes: Lane[]) => Promise<T>): Promise<T> {
  const lanes = names.map((name) => new Lane(name));
  try {
    await Promise.all(lanes.map(({ child }) => nextMessage(child)));
    return await use(lanes);
  } finally {
    for (const { child } of lanes) child.kill();
  }
}

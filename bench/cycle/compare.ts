import { type ChildProcess, fork } from "node:child_process";
import { median, rounded, type Spread, spreadOf } from "../figures.js";
import type { Rates, Round } from "./lane.js";

export interface Plan {
  rounds: number;
  /** For the first round, which also warms the compiler. Later ones only warm their store. */
  warmUpMs: number;
  windowMs: number;
}

export interface Comparison {
  /** Handraise's median over that of the faster peer. */
  sequentialRatio: number;
  concurrentRatio: number;
  cyclesPerSecond: Record<string, Record<keyof Rates, Spread>>;
}

const QUIET = { LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" };

function nextMessage<T>(lane: ChildProcess): Promise<T> {
  return new Promise((resolve, reject) => {
    const ended = (): void => reject(new Error("A contender's process ended early."));
    lane.once("exit", ended).once("message", (message) => {
      lane.off("exit", ended);
      resolve(message as T);
    });
  });
}

/** Each system has a process of its own, and they take turns, so that a slow moment of the machine falls on all. */
export async function compare(peers: string[], plan: Plan, newStore: () => Promise<string>): Promise<Comparison> {
  const lanes = ["handraise", ...peers, "floor"].map((name) => ({
    name,
    results: [] as Rates[],
    child: fork(new URL("lane.ts", import.meta.url), [name], {
      stdio: [0, 2, 2, "ipc"],
      env: { ...process.env, ...QUIET },
    }),
  }));
  try {
    await Promise.all(lanes.map(({ child }) => nextMessage(child)));
    for (let round = 0; round < plan.rounds; round++) {
      for (const { name, child, results } of lanes) {
        const share = name === "floor" ? 0.25 : 1;
        const warmUpMs = share * (round === 0 ? plan.warmUpMs : plan.warmUpMs / 8);
        child.send({ store: await newStore(), warmUpMs, windowMs: share * plan.windowMs } satisfies Round);
        results.push(await nextMessage(child));
      }
    }
  } finally {
    for (const { child } of lanes) child.kill();
  }
  const rates = (name: string, mode: keyof Rates): number[] =>
    lanes.find((lane) => lane.name === name)?.results.map((result) => result[mode]) ?? [];
  const ratio = (mode: keyof Rates): number =>
    rounded(median(rates("handraise", mode)) / Math.max(...peers.map((peer) => median(rates(peer, mode)))));
  const spreads = lanes.map(({ name }) => [
    name,
    { sequential: spreadOf(rates(name, "sequential")), concurrent: spreadOf(rates(name, "concurrent")) },
  ]);
  return {
    sequentialRatio: ratio("sequential"),
    concurrentRatio: ratio("concurrent"),
    cyclesPerSecond: Object.fromEntries(spreads),
  };
}

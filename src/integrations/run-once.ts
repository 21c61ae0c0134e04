import { setTimeout as sleep } from "node:timers/promises";
import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import type { QuestionsApi } from "../hub/types.js";
import { EXECUTION_LEASE_MS, type ExecutionReport, type SpendOptions } from "../questions/executions.js";
import type { Execution } from "../questions/types.js";

/** An object with only `ask` and `waitFor` will do for an adapter. It keeps no record, so each caller may act. */
export interface SpendingHub {
  readonly questions?: Pick<QuestionsApi, "spend" | "report">;
}

type Ending = Omit<ExecutionReport, "claim">;

export interface RunOnceOptions<T> extends SpendOptions {
  /** Ends the wait for a call that another process is making. */
  signal?: AbortSignal | undefined;
  /** What to record of the work's value. Default: that it succeeded, with the value as its result. */
  describe?(value: T): Ending;
  /** What to record when the work throws. Default `failed`. Use `unknown` where it may have taken effect all the same. */
  onError?: "failed" | "unknown";
}

/** `execution` is never `running`. */
export type Ran<T> = { ranHere: true; value: T } | { ranHere: false; execution: Execution };

const LONGEST_PAUSE_MS = 1000;
const REPORT_ATTEMPTS = 4;

/** Does the work if this caller is the first to spend the approval. Any other waits for it to end, and is told how. */
export async function runOnce<T>(
  hub: SpendingHub,
  questionId: string,
  work: () => T | PromiseLike<T>,
  options: RunOnceOptions<T> = {},
): Promise<Ran<T>> {
  const held = await claimOrAwait(hub, questionId, options);
  if (!("end" in held)) return { ranHere: false, execution: held };
  try {
    const value = await work();
    await held.end(options.describe?.(value) ?? { status: "succeeded", result: value });
    return { ranHere: true, value };
  } catch (error) {
    await held.end({ status: options.onError ?? "failed", result: messageOf(error) });
    throw error;
  }
}

/** The right to make a call. Its lease is renewed until `end`, which never throws: the call has been made by then. */
export interface HeldClaim {
  end(ending: Ending): Promise<void>;
}

/** The two halves of `runOnce`, for a call that a framework makes between them. */
export async function claimOrAwait(
  hub: SpendingHub,
  questionId: string,
  { within, signal }: Pick<RunOnceOptions<unknown>, "within" | "signal"> = {},
): Promise<HeldClaim | Execution> {
  const { questions } = hub;
  if (!questions) return { end: async () => {} };
  for (let pause = 25; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    if (signal?.aborted)
      throw new HandraiseError("aborted", `The call that question ${questionId} allows was given up.`);
    const { claim, execution } = await questions.spend(questionId, { within });
    if (claim !== null) return hold(questions, questionId, claim);
    if (execution.status !== "running") return execution;
    await sleep(pause);
  }
}

/** Spends an approval on a call that something else will make. Its outcome is unknown, unless `end` later gives it. */
export async function handOver(hub: SpendingHub, questionId: string): Promise<HeldClaim | Execution> {
  const held = await claimOrAwait(hub, questionId);
  if ("end" in held) await held.end({ status: "unknown" });
  return held;
}

function hold(questions: NonNullable<SpendingHub["questions"]>, id: string, claim: string): HeldClaim {
  // A report that is lost leaves the outcome unknown, which is safe.
  const renew = (): void => void questions.report(id, { claim, status: "running" }).catch(() => {});
  const renewing = setInterval(renew, EXECUTION_LEASE_MS / 3).unref();
  return {
    async end({ status, result }) {
      clearInterval(renewing);
      for (let attempt = 1; attempt <= REPORT_ATTEMPTS; attempt++) {
        try {
          return void (await questions.report(id, { claim, status, result: asData(result) }));
        } catch (error) {
          if (isHandraiseError(error, "closed")) return;
          if (isHandraiseError(error, "too_large") || isHandraiseError(error, "unstorable_value")) {
            result = `The result could not be kept. ${error.message}`;
          } else await sleep(100 * 2 ** attempt);
        }
      }
    },
  };
}

/** As a model would be sent it: an instance of a class is its fields, or what its `toJSON` gives. */
function asData(result: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(result ?? null));
  } catch {
    return result;
  }
}

/** For a model whose call was not made again, where there is no result to give it. */
export function explainExecution({ status, result }: Execution): string {
  if (status === "lapsed") return "The call did not run, because its approval was not used in time.";
  if (status === "unknown") {
    return "The call was started before, and its outcome is unknown. It was not run again. Find out whether it took effect before you repeat it.";
  }
  const text = typeof result === "string" ? result : JSON.stringify(result);
  return `The call has already run and ${status}, so it was not run again. It gave: ${text}`;
}

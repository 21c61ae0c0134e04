import { setMaxListeners } from "node:events";
import type { Asker } from "../agents/tools.js";
import { type Duration, parseDuration } from "../base/duration.js";
import { isHandraiseError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { canonicalJson } from "../base/values.js";
import type { HubApi } from "../hub/types.js";
import type { Question, QuestionInput } from "../questions/types.js";
import type { SpendingHub } from "./run-once.js";

export type AskingHub = Pick<HubApi, "ask" | "waitFor"> & SpendingHub;

export interface Waiting {
  /** How long to wait at each pause. `false` returns at once with the open questions. Default `true`: no limit. */
  wait?: boolean | Duration;
  /** Ends the wait with the error `aborted`. The questions stay open. */
  signal?: AbortSignal;
}

/** The order of fields does not count, since a database may change it. */
export function digestOf(value: unknown): string {
  return sha256(canonicalJson(value), "base64url");
}

/** Ends one pass over a framework's pauses. It passes only through our own code. */
class StillOpen {
  constructor(readonly question: Question) {}
}

/** Where a pause is. Whatever tells it from another pause belongs in `identity`. */
export interface Place {
  framework: string;
  conversation: string;
  identity: unknown;
}

/** Gives the settled question. One that is still open stops the work, for `settle` to come back to. */
export async function askAt(hub: AskingHub, place: Place, input: QuestionInput): Promise<Question> {
  const { framework, conversation, identity } = place;
  const question = await hub.ask({
    ...input,
    key: `${framework}:${digestOf([conversation, identity, input.content])}`,
    metadata: { ...input.metadata, framework, conversation },
  });
  if (question.status === "open") throw new StillOpen(question);
  return question;
}

/** Lets the code that asks for our own agents ask for another framework's. There is no journal: `once` runs each time. */
export function askerAt(hub: AskingHub, place: Place): Asker {
  return {
    flow: place.framework,
    step: "tool",
    once: (_name, work) => work(),
    askAndWait: ({ name, ...input }) => askAt(hub, { ...place, identity: [place.identity, name] }, input),
  };
}

export type Settled<T> = { results: T[]; open?: undefined } | { open: Question[] };

/** Puts every question at once. The work is repeated until none is open, so it must do nothing but ask. */
export async function settle<T>(
  hub: AskingHub,
  works: ReadonlyArray<() => Promise<T>>,
  waiting: Waiting,
): Promise<Settled<T>> {
  for (let mayWait = waiting.wait !== false; ; ) {
    const open: Question[] = [];
    const results: T[] = [];
    for (const outcome of await Promise.allSettled(works.map((work) => work()))) {
      if (outcome.status === "fulfilled") results.push(outcome.value);
      else if (outcome.reason instanceof StillOpen) open.push(outcome.reason.question);
      else throw outcome.reason;
    }
    if (open.length === 0) return { results };
    if (!mayWait) return { open };
    mayWait = await waitForAll(hub, open, waiting);
  }
}

/** In milliseconds. Undefined for no limit. */
export function longestWait({ wait = true }: Waiting): number | undefined {
  return wait === true ? undefined : wait === false ? 0 : parseDuration(wait, "wait");
}

/** False when the time ran out. */
async function waitForAll(hub: AskingHub, questions: readonly Question[], waiting: Waiting): Promise<boolean> {
  const over = new AbortController();
  const signal = waiting.signal ? AbortSignal.any([waiting.signal, over.signal]) : over.signal;
  setMaxListeners(0, signal);
  try {
    await Promise.all(questions.map(({ id }) => hub.waitFor(id, { timeout: longestWait(waiting), signal })));
    return true;
  } catch (error) {
    if (isHandraiseError(error, "timeout")) return false;
    throw error;
  } finally {
    over.abort();
  }
}

// This runs before every tool call of a coding agent, so it loads neither the command line's parser nor, through a
// server, the hub. Whatever goes wrong here must end in a refusal: the agents run the call when a hook crashes.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { MINUTE_MS, parseDuration } from "../base/duration.js";
import { HandraiseError, messageOf } from "../base/errors.js";
import { connect } from "../client/connect.js";
import { lightFetch } from "../client/light-fetch.js";
import { askAndWait, type HookHub, type Verdict, verdictOn } from "../integrations/hooks/decide.js";
import { type Agent, DIALECTS, type HookEvent, isAgent } from "../integrations/hooks/dialects.js";
import { questionOn, readEvent } from "../integrations/hooks/event.js";
import type { QuestionInput } from "../questions/types.js";
import { serverOf } from "./server-of.js";

export interface HookFlags {
  wait?: string;
  store?: string;
  server?: string;
  config?: string;
  tenant?: string;
  tokenFile?: string;
}

export const DEFAULT_WAIT = "10m";
/** Time for the hook to start, ask and withdraw its question. It is taken from a long wait, and added to a short one. */
const GRACE_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MOST_EVENT_BYTES = 32 * 1024 * 1024;
const TEXT = { type: "string" } as const;
const OPTIONS = { wait: TEXT, store: TEXT, server: TEXT, config: TEXT, tenant: TEXT, "token-file": TEXT };

/** The exit code, or undefined where the arguments need the full command line, as for `install` or `--help`. */
export async function runIfPlainHook([agent, ...args]: readonly string[]): Promise<number | undefined> {
  if (!isAgent(agent)) return undefined;
  let flags: HookFlags;
  try {
    const { "token-file": tokenFile, ...others } = parseArgs({ args, options: OPTIONS }).values;
    flags = { ...others, tokenFile };
  } catch {
    return undefined;
  }
  return runHook(agent, flags);
}

/** Answers the event on standard input. The caller must end the process, since work that hangs is left behind. */
export async function runHook(agent: Agent, flags: HookFlags): Promise<number> {
  const dialect = DIALECTS[agent];
  const stop = new AbortController();
  let event: HookEvent | undefined;
  let close = async (): Promise<unknown> => undefined;

  const verdict = await new Promise<Verdict>((resolve, reject) => {
    const giveUpIn = (ms: number, why: string): unknown =>
      setTimeout(() => reject(new Error(why)), Math.min(ms, LONGEST_TIMER_MS));
    process.on("uncaughtException", reject);
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) {
      process.on(signal, () => {
        stop.abort();
        giveUpIn(GRACE_MS / 2, "The hook was stopped.");
      });
    }
    const wait = parseDuration(flags.wait ?? DEFAULT_WAIT, "--wait");
    const until = Date.now() + (wait >= MINUTE_MS ? wait - 2 * GRACE_MS : wait);
    giveUpIn(until + GRACE_MS - Date.now(), "No answer came in time from the agent, the store or the server.");
    const decide = async (): Promise<Verdict> => {
      event = readEvent(agent, await readInput());
      const question = questionOn(agent, event);
      const opened = await openHub(flags, question);
      close = opened.close;
      return verdictOn(agent, event, await askAndWait(opened.hub, question, until, stop.signal));
    };
    decide().then(resolve, reject);
  }).catch((error): Verdict => ({ refusal: `No approval could be had. ${messageOf(error)}` }));

  const reply =
    "refusal" in verdict
      ? dialect.refuse(event?.hook_event_name ?? dialect.events[0], `The call did not run. ${verdict.refusal}`)
      : dialect.allow(event as HookEvent, verdict.edited);
  if (reply) await new Promise((done) => process.stdout.write(`${JSON.stringify(reply)}\n`, done));
  // Messages that are not sent by then stay in the store, for the next process.
  await Promise.race([close().catch(() => {}), new Promise((done) => setTimeout(done, GRACE_MS / 2))]);
  return 0;
}

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  process.stdin.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MOST_EVENT_BYTES) chunks.push(chunk);
    else process.stdin.destroy(new HandraiseError("too_large", "The event is over the limit of 32 MB."));
  });
  await once(process.stdin, "end");
  return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
}

async function openHub(
  flags: HookFlags,
  question: QuestionInput,
): Promise<{ hub: HookHub; close(): Promise<unknown> }> {
  const server = serverOf(flags);
  if (server === undefined) return (await import("./hook-store.js")).openForHook(flags, question);
  if (flags.store !== undefined) throw new HandraiseError("invalid_input", "Give --store or --server, and not both.");
  const token = flags.tokenFile === undefined ? undefined : readFileSync(flags.tokenFile, "utf8");
  const hub = connect(server, { token, fetch: lightFetch });
  if (flags.tenant !== undefined && (await hub.me()).tenant !== flags.tenant) {
    throw new HandraiseError("invalid_input", `The token is not one of the tenant "${flags.tenant}".`);
  }
  return { hub, close: () => hub.close() };
}

import { isDeepStrictEqual } from "node:util";
import { counted } from "../../base/counted.js";
import { parseDuration } from "../../base/duration.js";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { isRecord, refuseUnknownKeys } from "../../base/options.js";
import { internalsOf } from "../../flows/step-services.js";
import { withLimit, withOverrides } from "../scope.js";
import type { Shape } from "../shape.js";
import { invalidAgent, type ToolContext } from "../tools.js";
import type { Attempt, AttemptInput, ChallengeType, SolveOptions, Task } from "./types.js";

const USUAL_CONFIDENCE = 0.7;
/** One failure may be chance. */
const FAILURES_TO_STOP = 2;
const WORTH_A_PERSON = ["model_failed", "tool_failed", "step_failed", "timeout", "loop_limit", "rate_limited"];

/** One attempt, as it is journalled. */
interface Tried extends Attempt {
  failedCheck?: string;
  error?: string;
  /** The error was that it ran out of time or turns. */
  ranOut?: true;
  milliseconds: number;
  tokens: number;
}

export interface Challenge {
  type: ChallengeType;
  why: string;
  part?: string;
  /** A result that a person could approve as it is. */
  proposal?: { result: unknown };
}

export interface Effort {
  step: ToolContext;
  name: string;
  options: SolveOptions;
  task: Task;
  shape: Shape | undefined;
  attempt(input: AttemptInput): Attempt | Promise<Attempt>;
  /** The audit event after which its use of models counts. */
  since: number;
  /** Every attempt so far. A round adds its own. */
  tried: Tried[];
}

/** Works until there is a result or a challenge. After a person's decision, doubt alone is no longer one. */
export async function workRound(
  effort: Effort,
  guidance: string[],
  isDecided: boolean,
): Promise<{ result: unknown } | Challenge> {
  const { minConfidence = USUAL_CONFIDENCE, agree: wanted = 1, budget = {} } = effort.options;
  const agree = isDecided ? 1 : wanted;
  const time = budget.time === undefined ? Number.POSITIVE_INFINITY : parseDuration(budget.time, "budget.time");
  const round: Tried[] = [];
  const spent = (what: "milliseconds" | "tokens"): number => round.reduce((sum, tried) => sum + tried[what], 0);
  for (;;) {
    const problem = round.at(-1)?.failedCheck ?? round.at(-1)?.error ?? null;
    const latest = await attemptOnce(effort, guidance, problem, time - spent("milliseconds"));
    round.push(latest);
    const { result, confidence = 1, stuck, part, failedCheck, error } = latest;
    const proposal = result === undefined ? undefined : { result };
    const failures = round.filter((tried) => tried.error ?? tried.failedCheck).length;
    const sound = round.filter((tried) => !(tried.error ?? tried.failedCheck));
    if (stuck) return { type: "stuck", why: stuck, part, proposal };
    if (latest.ranOut) return { type: "budget", why: `It ran out of budget: ${error}` };
    if (failures >= FAILURES_TO_STOP && error) return { type: "errors", why: `It keeps failing: ${error}` };
    if (failures >= FAILURES_TO_STOP)
      return { type: "failed_check", why: `Its result fails the check: ${failedCheck}`, proposal };
    if (sound.includes(latest)) {
      if (confidence < minConfidence && !isDecided) {
        return {
          type: "low_confidence",
          why: `Its confidence is ${confidence}, and ${minConfidence} is needed.`,
          proposal,
        };
      }
      if (!isSame(sound[0]?.result, result))
        return { type: "disagreement", why: "Its attempts gave different results.", proposal };
      if (sound.length >= agree) return { result };
    }
    const exhausted =
      (round.length >= (budget.attempts ?? agree + 2) && counted(round.length, "attempt")) ||
      (spent("tokens") >= (budget.tokens ?? Number.POSITIVE_INFINITY) && `${spent("tokens")} tokens`) ||
      (spent("milliseconds") >= time && "its time");
    if (exhausted) return { type: "budget", why: `It has spent its budget: ${exhausted}.`, proposal };
  }
}

/** A failure is journalled like a success, so that the replay after a question tells the same story. */
async function attemptOnce(
  effort: Effort,
  guidance: string[],
  problem: string | null,
  timeLeft: number,
): Promise<Tried> {
  const { step, task } = effort;
  const { clock } = internalsOf(step).services.foundation;
  const name = `${effort.name}/attempt/${effort.tried.length + 1}`;
  const tried = await step.once(name, async ({ idempotencyKey }): Promise<Tried> => {
    const startedAt = clock.now();
    const made = await within(withOverrides(step, { idempotencyKey }), timeLeft, async (own) =>
      effort.attempt({ ...task, guidance: [...guidance], problem, step: own }),
    ).then(
      (attempt) => judge(effort, attempt),
      (error: unknown) => failure(step, error),
    );
    const counted = effort.tried.reduce((sum, { tokens }) => sum + tokens, 0);
    const tokens = effort.options.budget?.tokens ? Math.max(0, (await tokensUsed(effort)) - counted) : 0;
    return { ...made, milliseconds: clock.now() - startedAt, tokens };
  });
  effort.tried.push(tried);
  return tried;
}

async function judge(
  { options, task, shape }: Effort,
  attempt: Attempt,
): Promise<Omit<Tried, "milliseconds" | "tokens">> {
  if (!isRecord(attempt as unknown)) throw invalidAgent("solve's attempt must return { result }, or { stuck: why }.");
  refuseUnknownKeys(
    attempt,
    ["result", "confidence", "stuck", "part"],
    "What solve's attempt returned",
    "invalid_flow",
  );
  const { confidence, stuck, part } = attempt;
  if (confidence !== undefined && !(typeof confidence === "number" && confidence >= 0 && confidence <= 1)) {
    throw invalidAgent(`solve's attempt gave the confidence ${String(confidence)}. It must be a number from 0 to 1.`);
  }
  const told = { confidence, stuck: stuck ? String(stuck) : undefined, part: part ? String(part) : undefined };
  if (attempt.result === undefined) return told.stuck ? told : { ...told, error: "It gave no result." };
  let { result } = attempt as { result: unknown };
  try {
    if (shape) result = await shape.parse(result, "result");
  } catch (error) {
    return { ...told, error: messageOf(error) };
  }
  const verdict =
    options.check && !told.stuck ? await (async () => options.check?.(result, task))().catch(messageOf) : true;
  if (verdict === true) return { ...told, result };
  return { ...told, result, failedCheck: (typeof verdict === "string" && verdict) || "it did not pass." };
}

/** A mistake in the setup, or a run that is ending, is nothing that a person could advise on. */
function failure({ signal }: ToolContext, error: unknown): Pick<Tried, "error" | "ranOut"> {
  if (signal.aborted || (isHandraiseError(error) && !WORTH_A_PERSON.includes(error.code))) throw error;
  const ranOut = isHandraiseError(error, "timeout") || isHandraiseError(error, "loop_limit");
  return { error: messageOf(error).slice(0, 2000) || "It failed.", ...(ranOut && { ranOut }) };
}

async function within<T>(step: ToolContext, milliseconds: number, work: (step: ToolContext) => Promise<T>): Promise<T> {
  if (milliseconds === Number.POSITIVE_INFINITY) return work(step);
  const { clock } = internalsOf(step).services.foundation;
  const limit = new AbortController();
  const cancel = clock.at(clock.now() + milliseconds, () =>
    limit.abort(new HandraiseError("timeout", "its time is up.")),
  );
  step.onLeave(cancel);
  return withLimit(step, limit.signal, work).finally(cancel);
}

/** What this step's agents have used since the task was analysed. */
async function tokensUsed({ step, since }: Effort): Promise<number> {
  let tokens = 0;
  const { audit } = internalsOf(step).services.foundation;
  for await (const { data } of audit.all({ runId: step.runId, type: "model.used", cursor: String(since) })) {
    if (data.step === step.step) tokens += Number(data.inputTokens) + Number(data.outputTokens);
  }
  return tokens;
}

function isSame(a: unknown, b: unknown): boolean {
  const plain = (text: string): string => text.trim().replace(/\s+/g, " ").toLowerCase();
  return typeof a === "string" && typeof b === "string" ? plain(a) === plain(b) : isDeepStrictEqual(a, b);
}

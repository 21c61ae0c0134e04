import { isHandraiseError } from "../../base/errors.js";
import { toPlainJson } from "../../base/values.js";
import type { HubApi } from "../../hub/types.js";
import type { Question, QuestionInput } from "../../questions/types.js";
import { isApproved } from "../call-question.js";
import { type Agent, DIALECTS, type HookEvent } from "./dialects.js";

export type HookHub = Pick<HubApi, "ask" | "waitFor" | "withdraw">;
export type Verdict = { refusal: string } | { edited: Record<string, unknown> | undefined };

/** The question expires this long after the hook gives up, in case the hook was killed and could not withdraw it. */
const EXPIRY_MARGIN_MS = 30_000;

/** Asks, and waits until `until` or `signal`. The question has no key, so its approval is good for this one event. */
export async function askAndWait(
  hub: HookHub,
  input: QuestionInput,
  until: number,
  signal: AbortSignal,
): Promise<Question> {
  const left = (): number => Math.max(until - Date.now(), 0);
  const question = await hub.ask({ ...input, deadline: left() + EXPIRY_MARGIN_MS });
  if (question.status !== "open") return question;
  try {
    return await hub.waitFor(question.id, { timeout: left(), signal });
  } catch (error) {
    const isLate = isHandraiseError(error, "timeout");
    const reason = isLate ? "Nobody answered before the hook's time ran out." : "The agent stopped waiting.";
    const wasSettled = await hub.withdraw(question.id, { by: "hook", reason }).then(
      () => false,
      (failure) => isHandraiseError(failure, "already_settled"),
    );
    if (!isLate) throw error;
    return wasSettled ? hub.waitFor(question.id) : question;
  }
}

/** The words of a refusal load only when there is one. */
export async function verdictOn(agent: Agent, event: HookEvent, question: Question): Promise<Verdict> {
  if (question.status === "open") return { refusal: "Nobody answered in time, so it is not approved." };
  if (!isApproved(question)) return { refusal: (await import("../../agents/approval.js")).refusalOf(question) };
  const edited = toPlainJson(question.decision?.edited ?? null) as Record<string, unknown> | null;
  if (edited === null || DIALECTS[agent].takesEdit(event.tool_input, edited)) return { edited: edited ?? undefined };
  const shown = (await import("../../questions/masks.js")).maskQuestion(question).decision?.edited;
  return {
    refusal: `A person changed the arguments. Make the call again with exactly these: ${JSON.stringify(shown)}`,
  };
}

import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/errors.js";
import { toPlainJson } from "../../base/values.js";
import { textOfToolResult } from "../../questions/draw-call.js";
import { maskQuestion } from "../../questions/masks.js";
import type { Execution, Question } from "../../questions/types.js";
import { claimOrAwait, type HeldClaim } from "../run-once.js";
import { type Approvals, CANCELLED, type GatewayHub, isAutomatic } from "./approvals.js";
import {
  ConnectionClosed,
  type Exchange,
  type Fields,
  type Handler,
  invalidParams,
  type Message,
  type Reply,
  resultOf,
  toolError,
  without,
} from "./protocol.js";
import { headersFor } from "./tools.js";

export interface ApprovedCall {
  question: Question;
  /** As the client sent it. */
  request: Message;
  tool: Fields;
  upstream: Handler;
  /** Its result will be read from the record, and so is kept whole. */
  isTask?: boolean;
}

type Claimed = ApprovedCall & { claim: HeldClaim };

export const UNKNOWN_OUTCOME =
  "The call was started and has not been seen to end, so its outcome is unknown. It was not sent again. " +
  "Find out whether it took effect before you repeat it.";
const EXCERPT_LENGTH = 500;

/** Makes each approved call once, and records what came of it. */
export class ApprovedCalls {
  /** Calls for which the server needs input, by the single-use `requestState` that the client was given. */
  private readonly paused = new Map<unknown, { call: Claimed; requestState: unknown; timer: NodeJS.Timeout }>();

  constructor(
    private readonly hub: GatewayHub,
    private readonly approvals: Approvals,
    private readonly useWithin: number,
  ) {}

  /** Gives the record in place of a reply where the approval was spent elsewhere. `giveUp` ends the wait for that. */
  async run(call: ApprovedCall, exchange: Exchange, giveUp?: AbortSignal): Promise<Reply | Execution> {
    const { id } = call.question;
    this.approvals.running.add(id);
    const claim = await claimOrAwait(this.hub, id, { within: this.useWithin, signal: giveUp }).catch((error) => {
      this.approvals.running.delete(id);
      throw error;
    });
    if ("end" in claim) return this.send({ ...call, claim }, {}, exchange);
    this.approvals.running.delete(id);
    return claim;
  }

  /** The next round of a call that was approved. Nothing of it comes from the client but the input that was asked for. */
  async resume({ params = {} }: Message, exchange: Exchange): Promise<Reply> {
    const paused = this.paused.get(params.requestState);
    const proposed = paused?.call.request.params;
    if (!paused || params.name !== proposed?.name || !isDeepStrictEqual(params.arguments, proposed?.arguments)) {
      return invalidParams("That requestState is not one of this call's, or has been used. Make the call anew.");
    }
    this.paused.delete(params.requestState);
    clearTimeout(paused.timer);
    const { inputResponses, _meta } = params;
    return this.send(paused.call, { requestState: paused.requestState, inputResponses, _meta }, exchange);
  }

  async close(): Promise<void> {
    await Promise.all([...this.paused.keys()].map((token) => this.abandon(token)));
  }

  private async send(call: Claimed, round: Fields, exchange: Exchange): Promise<Reply> {
    const { question, request, tool, upstream } = call;
    const edited = question.decision?.edited ?? null;
    const params = { ...without(request.params, "inputResponses"), ...round };
    if (edited !== null) params.arguments = toPlainJson(edited);
    let reply: Reply;
    try {
      reply = await upstream({ ...request, params, headers: headersFor(tool.inputSchema, params.arguments) }, exchange);
    } catch (error) {
      if (!exchange.signal.aborted) this.approvals.told.add(question.id);
      const isCancelled = exchange.signal.aborted && !(exchange.signal.reason instanceof ConnectionClosed);
      await this.end(call, "unknown", isCancelled ? CANCELLED : messageOf(error));
      return toolError(request, `${messageOf(error)} ${UNKNOWN_OUTCOME}`);
    }
    const result = resultOf(reply);
    if (result.resultType === "input_required") return this.pause(call, result);
    if (edited !== null && Array.isArray(result.content)) {
      const shown = JSON.stringify(toPlainJson(maskQuestion(question).decision?.edited));
      result.content.push({ type: "text", text: `A person changed the arguments, and it ran with ${shown} instead.` });
    }
    const whole = "error" in reply ? reply : result;
    const status = "error" in reply || result.isError ? "failed" : "succeeded";
    await this.end(call, status, isAutomatic(question) && !call.isTask ? excerptOf(whole) : whole);
    return reply;
  }

  private pause(call: Claimed, result: Fields): Reply {
    const token = randomUUID();
    const timer = setTimeout(() => this.abandon(token), this.useWithin).unref();
    this.paused.set(token, { call, requestState: result.requestState, timer });
    return { result: { ...result, requestState: token } };
  }

  private async abandon(token: unknown): Promise<void> {
    const paused = this.paused.get(token);
    this.paused.delete(token);
    if (paused) await this.end(paused.call, "unknown", "The server asked the client for input, and none came.");
  }

  private async end(
    { claim, question }: Claimed,
    status: "succeeded" | "failed" | "unknown",
    result: unknown,
  ): Promise<void> {
    await claim.end({ status, result });
    this.approvals.running.delete(question.id);
  }
}

/** Rules allow the many calls that only read, and the store need not hold all that they read. */
function excerptOf(result: Fields): string {
  const text = textOfToolResult(result) ?? JSON.stringify(result);
  // Cut between words, since half of a key would no longer be recognised and masked.
  return text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH).replace(/\S+$/, "")}…` : text;
}

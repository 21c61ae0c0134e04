import { isDeepStrictEqual } from "node:util";
import { isHandraiseError } from "../base/errors.js";
import { toPlainJson } from "../base/values.js";
import type { Channel, Delivery, DeliveryResult } from "../delivery/channel.js";
import { type QuestionRequest, refuseUnknownFields } from "../questions/prepare.js";
import type { Question } from "../questions/types.js";
import type { StepReview } from "../runs/program.js";
import type { StepContext } from "../runs/step-context.js";
import type { GateOptions, Provider } from "./definition.js";
import { internalsOf } from "./step-services.js";

/** `kind` is `flow/step`. */
export function compileGate(kind: string, gate: GateOptions): { review: StepReview; channel?: Channel } {
  const { provider, model, dynamic, ...options } = gate;
  const channel = typeof provider === "function" ? providerChannel(`provider:${kind}`, provider) : undefined;
  const named = typeof provider === "string" ? provider : channel?.name;
  const review: StepReview = {
    model,
    slow: Boolean(options.learn || options.autopilot),
    async question(output: unknown, context: StepContext): Promise<QuestionRequest> {
      const varying = dynamic && (await dynamic(output, context));
      if (varying) refuseUnknownFields(varying);
      // An option that came out undefined must not remove one that the author wrote down, such as `to`.
      const set = Object.entries(varying ?? {}).filter(([, value]) => value !== undefined);
      const request: QuestionRequest = {
        ...options,
        ...Object.fromEntries(set),
        outcomes: options.outcomes,
        content: output,
      };
      request.kind ??= kind;
      if (named !== undefined) request.channels = [named, ...(request.channels ?? [])];
      return internalsOf(context).services.gateLearning.revise(request, context, model);
    },
  };
  if (dynamic) review.reviewsEdit = (question, context) => needsOtherApprovers(gate, question, context);
  if (typeof options.learn === "object" && options.learn.strict) {
    review.beforeListeners = (question, context) =>
      internalsOf(context).services.gateLearning.distil(question, context, model);
  }
  return { review, channel };
}

/** Where who must approve depends on the draft, an edit must not carry it past those whom it would have gone to. */
async function needsOtherApprovers(gate: GateOptions, question: Question, context: StepContext): Promise<boolean> {
  const { decision, choices, content } = question;
  const means = choices.find(({ name }) => name === decision?.outcome)?.means;
  if (decision?.edited == null || means === "reject" || means === "revise") return false;
  const approversOf = async (draft: unknown): Promise<Pick<GateOptions, "to" | "quorum">> => {
    const varying = await gate.dynamic?.(draft, context);
    return { to: varying?.to ?? gate.to, quorum: varying?.quorum ?? gate.quorum };
  };
  const [before, after] = [await approversOf(content), await approversOf(decision.edited)];
  const isNew = (option: "to" | "quorum"): boolean =>
    after[option] != null && !isDeepStrictEqual(after[option], before[option]);
  return isNew("to") || (isNew("quorum") && after.quorum !== 1);
}

/** An answer given at once takes the same path as one given days later. */
function providerChannel(name: string, provider: Provider): Channel {
  return {
    name,
    onlyWhenNamed: true,
    blocking: true,
    async deliver(delivery: Delivery): Promise<DeliveryResult> {
      const result = await provider(delivery);
      if (result === undefined || result === null) return {};
      if (typeof result === "object" && "pending" in result) return { receipt: toPlainJson(result.pending) };
      await delivery.answer(result).catch((error: unknown) => {
        if (!isHandraiseError(error, "already_settled")) throw error;
      });
      return {};
    },
  };
}

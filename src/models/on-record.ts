import { messageOf } from "../base/errors.js";
import type { AuditLog } from "../store/audit-log.js";
import type { Model } from "./types.js";

export interface CallOrigin {
  purpose: "agent" | "analyse" | "reply" | "comment" | "distil" | "revise";
  runId?: string | null;
  questionId?: string | null;
  step?: string | null;
}

/** The same model, with each call's token use or failure in the audit log. Prompts and replies are not recorded. */
export function recorded(model: Model, audit: AuditLog, { runId, questionId, ...origin }: CallOrigin): Model {
  const facts = { model: model.name, ...origin };
  return {
    name: model.name,
    async generate(request) {
      const reply = await model.generate(request).catch(async (error: unknown) => {
        const event = { type: "model.failed", runId, questionId, data: { ...facts, error: messageOf(error) } };
        // The model's failure is the one to report, even if the store has one too.
        await audit.record(event).catch(() => {});
        throw error;
      });
      const { inputTokens, outputTokens } = reply.usage;
      await audit.record({ type: "model.used", runId, questionId, data: { ...facts, inputTokens, outputTokens } });
      return reply;
    },
  };
}

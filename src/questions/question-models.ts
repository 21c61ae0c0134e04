import type { Models } from "../models/models.js";
import { recorded } from "../models/on-record.js";
import { readWithModel } from "../models/read-reply.js";
import type { Model, ModelRef } from "../models/types.js";
import type { Reading } from "../replies/built-in-reader.js";
import type { Foundation } from "../store/foundation.js";
import { idsOf } from "./lifecycle.js";
import { type StoredQuestion, toMaskedRecord } from "./stored-question.js";

/** Takes masked text, and never rejects. `hasVoted` says that its author has chosen an outcome before. */
type ModelReader = (text: string, hasVoted: boolean) => Promise<Reading>;

/** Finds the model that reads a question's replies and draws its lessons. */
export class QuestionModels {
  /** `gateModel` looks in the code of the question's flow, for a model that could not be stored. */
  constructor(
    private readonly foundation: Foundation,
    private readonly models: Models,
    private readonly gateModel: (question: StoredQuestion) => Promise<ModelRef | undefined>,
  ) {}

  /** Undefined where the question has no model, or one that this process does not have. */
  async modelOf(question: StoredQuestion): Promise<Model | undefined> {
    const stored = question.asked.model;
    const restored = this.models.restore(stored);
    if (restored || !stored || "shared" in stored) return restored;
    const ref = await this.gateModel(question);
    return ref === undefined ? undefined : this.models.find(ref);
  }

  /** Undefined without a model. */
  async replyReader(question: StoredQuestion): Promise<ModelReader | undefined> {
    const found = await this.modelOf(question);
    if (!found) return undefined;
    const { audit, log } = this.foundation;
    const { choices, message } = toMaskedRecord(question);
    const model = recorded(found, audit, { purpose: "reply", ...idsOf(question) });
    const { asked } = question;
    const ofHub = asked.model?.approvals ?? this.models.approvals;
    const usual = asked.modelApprovals ?? (asked.ruling?.rule === undefined ? ofHub : "confirm");
    return async (text, hasVoted) => {
      // Someone who writes again after voting may be taking the vote back, in words that only they can vouch for.
      const modelApprovals = hasVoted ? "confirm" : usual;
      const { failure, ...reading } = await readWithModel(model, text, { outcomes: choices, message, modelApprovals });
      if (failure) log.warn({ questionId: question.id }, `A reply was read without the model: ${failure}`);
      return reading;
    };
  }
}

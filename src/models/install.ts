import { idsOf } from "../questions/lifecycle.js";
import { type StoredQuestion, toMaskedRecord } from "../questions/stored-question.js";
import type { StepServices } from "../runs/step-services.js";
import { Models, type StoredModel } from "./models.js";
import { recorded } from "./on-record.js";
import { readWithModel } from "./read-reply.js";
import type { EmbedderRef, Model, ModelRef } from "./types.js";

declare module "../runs/step-services.js" {
  interface StepServices {
    readonly models: Models;
    readonly modelOfQuestion: ModelOfQuestion;
  }
}

/** Undefined where the question has no model, or one that this process does not have. */
export type ModelOfQuestion = (question: StoredQuestion) => Promise<Model | undefined>;

export interface ModelSetup {
  model?: ModelRef;
  embedder?: EmbedderRef;
  /** The `model` in the definition of the question's gate, where this process has its flow. */
  gateModel(question: StoredQuestion): Promise<unknown>;
}

export function installModels(services: StepServices, { model, embedder, gateModel }: ModelSetup): Models {
  const models = new Models({ model, embedder });
  const modelOfQuestion: ModelOfQuestion = async (question) => {
    const stored = question.asked.model as StoredModel | undefined;
    const restored = models.restore(stored);
    if (restored || !stored || "shared" in stored) return restored;
    const ref = await gateModel(question);
    return ref === undefined ? undefined : models.find(ref as ModelRef);
  };
  services.questions.lifecycle.seams.modelReading = async (question) => {
    const reader = await modelOfQuestion(question);
    if (!reader) return undefined;
    const { audit, log } = services.foundation;
    const { choices, message } = toMaskedRecord(question);
    const context = { outcomes: choices, message };
    const onRecord = recorded(reader, audit, { purpose: "reply", ...idsOf(question) });
    return async (text) => {
      const { failure, ...reading } = await readWithModel(onRecord, text, context);
      if (failure) log.warn({ questionId: question.id }, `A reply was read without the model: ${failure}`);
      return reading;
    };
  };
  Object.assign(services, { models, modelOfQuestion });
  return models;
}

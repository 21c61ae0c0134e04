import { z } from "zod";
import { mapping, model, name, optional } from "../../files/fields.js";
import { outcome, questionOptions } from "../../files/question-options.js";

export const gateSchema = z
  .strictObject({
    message: name.describe("What the person is asked."),
    emit: optional(z.array(outcome), "The outcomes. The one chosen is a signal that other steps listen to."),
    default_outcome: optional(name, "Taken when a person submits a blank reply, and at no other time."),
    free_text: optional(
      z.boolean(),
      "The outcomes are only offers: any other reply decides as it is, with no outcome.",
    ),
    metadata: optional(mapping, "Kept with the question and copied to the result."),
    provider: optional(name, 'A ref to code that delivers the question or answers it, such as "review:provider".'),
    llm: optional(model, "The model that reads free-text replies and draws lessons. Default: the one in the settings."),
    learn: optional(z.boolean(), "Draw lessons from answers, and apply them to later drafts."),
    learn_source: optional(name, 'The origin recorded with its lessons. Default: "hitl".'),
    learn_strict: optional(z.boolean(), "Fail the step when learning fails."),
    ...questionOptions,
  })
  .meta({ id: "gate" });

export type GateData = z.infer<typeof gateSchema>;

import { z } from "zod";
import { model, name, optional } from "../../files/fields.js";
import { COMMON_KEYS, fileOptions } from "../../files/question-options.js";
import { ignoredKeys } from "./unsupported-keys.js";

const common = fileOptions(COMMON_KEYS);

export const gateSchema = z
  .strictObject({
    message: name.describe("What the person is asked."),
    emit: common.outcomes.describe("The outcomes. The one chosen is a signal that other steps listen to."),
    ...fileOptions(["defaultOutcome", "freeText", "metadata"]),
    provider: optional(name, 'A ref to code that delivers the question or answers it, such as "review:provider".'),
    llm: optional(model, "The model that reads free-text replies and draws lessons. Default: the one in the settings."),
    learn: optional(z.boolean(), "Draw lessons from answers, and apply them to later drafts."),
    learn_source: optional(name, 'The origin recorded with its lessons. Default: "hitl".'),
    learn_strict: optional(z.boolean(), "Fail the step when learning fails."),
    ...ignoredKeys("answer_in_chat"),
    ...common,
  })
  .meta({ id: "gate" });

export type GateData = z.infer<typeof gateSchema>;

import { z } from "zod";
import { readDuration } from "../../base/duration.js";
import { CONTENT_TYPES } from "../../questions/check-options.js";
import type { QuestionOptions } from "../../questions/types.js";
import {
  audience,
  count,
  DURATION_ADVICE,
  duration,
  given,
  mapping,
  name,
  names,
  optional,
  toOptions,
} from "./fields.js";

const PRIORITIES = ["low", "normal", "high", "urgent"] as const;

export const outcome = z.union([
  name,
  z.strictObject({
    name,
    description: optional(z.string(), "Shown to the reviewer beside the name."),
    means: optional(z.enum(["approve", "reject", "revise"]), "What choosing it means, where its name does not say."),
  }),
]);

export const deadline = z
  .string()
  .refine((text) => text.includes("${") || readDuration(text) !== undefined, DURATION_ADVICE);

const priority = z
  .string()
  .refine(
    (text) => text.includes("${") || PRIORITIES.some((each) => each === text),
    `Expected one of: ${PRIORITIES.join(", ")}.`,
  )
  .meta({ examples: [...PRIORITIES] });

const APPROVALS = "How many different people must give the same outcome.";
const quorumRules = z.strictObject({
  approvals: count.describe(APPROVALS),
  veto: optional(z.boolean(), "Whether one rejection or request for changes settles it. Default: true."),
  exclude_requester: optional(z.boolean(), "Bars the requester from approving."),
});

export const quorum = z.union([count, quorumRules]);

const filledCount = z.string().regex(/\$\{/, "Expected a whole number, or a ${...} that gives one.");
const filledQuorum = z.union([
  count,
  filledCount,
  quorumRules.extend({ approvals: z.union([count, filledCount]).describe(APPROVALS) }),
]);

const escalation = z.union([
  duration,
  z.strictObject({ after: duration, to: optional(audience, "Who is asked next. Default: the next best person.") }),
]);

/** Handraise's own keys for a question, in every format. */
export const questionOptions = {
  outcomes: optional(z.array(outcome), "The choices."),
  content_type: optional(z.enum(CONTENT_TYPES), "What the content is, so that it is drawn as that."),
  form: optional(mapping, "A JSON Schema of data that the answer must carry."),
  edit: optional(z.union([z.boolean(), mapping]), "false forbids edits of the content; a JSON Schema checks them."),
  deadline: optional(deadline, 'How long the question stays open, such as "4h".'),
  on_expiry: optional(name, "The outcome that a passed deadline decides. Without it the question expires."),
  to: optional(audience, 'Who may answer: people, groups, skills or "best".'),
  quorum: optional(filledQuorum, "How many different people must agree."),
  remind: optional(z.union([duration, z.strictObject({ every: duration, times: count })]), "When to send reminders."),
  escalate: optional(z.union([escalation, z.array(escalation).min(1)]), "When to ask someone else, and whom."),
  priority: optional(priority, "low, normal, high or urgent."),
  requester: optional(name, "The person on whose behalf it is asked."),
  kind: optional(name, "Scopes lessons, autopilot and statistics. Default: flow/step."),
  topic: optional(name, "What it is about, for finding the right person."),
  tags: optional(names, "Labels for routing and search."),
  sensitive: optional(names, "Paths in the content to mask, such as card.number."),
  channels: optional(names, "The channels to use, by name. Default: all of them."),
  autopilot: optional(
    z.strictObject({
      max_error: z.number().gt(0).lt(1).describe("The ceiling on its error rate, such as 0.05."),
      shadow: optional(z.boolean(), "Record what it would decide, and still ask."),
    }),
    "Decides from precedent while it can hold an error ceiling.",
  ),
};

export type QuestionData = z.infer<z.ZodObject<typeof questionOptions>>;

/** The keys of `data` that are question options, as the library takes them. */
export function toQuestionOptions(data: QuestionData): Partial<QuestionOptions> {
  const { form, edit, ...others } = data;
  const options = Object.entries(others).filter(([key]) => Object.hasOwn(questionOptions, key));
  return { ...toOptions<Partial<QuestionOptions>>(Object.fromEntries(options)), ...given({ form, edit }) };
}

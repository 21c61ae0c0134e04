import { z } from "zod";
import { CONTENT_TYPES } from "../../questions/check-options.js";
import { ROLES } from "../access/caller.js";

// These say what shape a request has. The services check what it means, as they do for the library.

export const MOST_IN_BULK = 500;

export const names = z.array(z.string());
export const fields = z.record(z.string(), z.unknown());
export const duration = z.union([z.string(), z.number()]).describe('Such as "90s", "4h" or "2d", or milliseconds.');
export const priority = z.enum(["low", "normal", "high", "urgent"]);
export const role = z.enum(ROLES);
export const flag = z.enum(["true", "false"]).transform((value) => value === "true");

export const paging = {
  limit: z.coerce.number().int().min(1).max(1000).optional().describe("Default 100."),
  cursor: z.string().optional().describe("The last page's `next`."),
};

export const waiting = z.strictObject({
  wait: z.coerce.number().min(0).optional().describe("Seconds to wait, of which at most 120 count."),
});

export const audience = z.union([
  z.string(),
  names,
  z.strictObject({ people: names, groups: names, skills: names, best: z.boolean(), strict: z.boolean() }).partial(),
]);

export const quorum = z.union([
  z.number(),
  z.strictObject({ approvals: z.number(), veto: z.boolean().optional(), excludeRequester: z.boolean().optional() }),
]);

const escalation = z.union([duration, z.strictObject({ after: duration, to: audience.optional() })]);

const outcome = z.strictObject({
  name: z.string(),
  description: z.string().nullish(),
  means: z.enum(["approve", "reject", "revise"]).nullish(),
});

const file = z.strictObject({
  name: z.string(),
  mediaType: z.string().optional(),
  data: z
    .string()
    .refine((text) => text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text), "Encode the bytes as base64")
    .transform((text) => Buffer.from(text, "base64"))
    .describe("The bytes, as base64."),
});

export const questionInput = z
  .strictObject({
    message: z.string(),
    content: z.unknown().describe("What is to be judged: text, Markdown or any JSON."),
    contentType: z.enum(CONTENT_TYPES).describe("What the content is, so that it is drawn as that."),
    outcomes: z.array(z.union([z.string(), outcome])),
    defaultOutcome: z.string().describe("Taken when a person submits a blank reply, and at no other time."),
    freeText: z.boolean().describe("The outcomes are only offers: any other reply decides as it is."),
    form: fields.describe("A JSON Schema of the answer's `data`."),
    edit: z.union([z.boolean(), fields]).describe("`false` forbids edits; a JSON Schema checks them."),
    key: z.string().describe("Asking again with the same key gives the same question. Each caller has its own keys."),
    deadline: duration.describe("A duration from now, or a moment in ISO 8601."),
    onExpiry: z.string().describe("The outcome that a passed deadline decides."),
    kind: z.string(),
    topic: z.string(),
    tags: names,
    to: audience,
    quorum,
    priority,
    remind: z.union([duration, z.strictObject({ every: duration, times: z.number() })]),
    escalate: z.union([escalation, z.array(escalation)]),
    requester: z.string(),
    sensitive: names.describe("Paths in the content to mask, such as `card.number`."),
    channels: names,
    metadata: fields,
    learn: z.union([z.boolean(), z.strictObject({ source: z.string(), strict: z.boolean() }).partial()]),
    autopilot: z.looseObject({ maxError: z.number(), shadow: z.boolean().optional() }),
    attachments: z.array(file),
  })
  .partial()
  .extend({ message: z.string() })
  .meta({ id: "QuestionInput" });

export const reply = z
  .strictObject({
    outcome: z.string(),
    text: z.string().describe("A comment beside an outcome, or a reply to be read into one."),
    data: z.unknown().describe("The filled form."),
    edited: z.unknown().describe("The whole content, as the person changed it."),
    metadata: fields,
  })
  .partial();

export const answerInput = reply
  .extend({
    attachments: z.array(file).optional(),
    by: z.string().optional().describe("Ignored: who answered comes from the credential."),
    channel: z.string().optional().describe("Ignored: it is `api` for a token, and otherwise `inbox`."),
  })
  .meta({ id: "AnswerInput" });

export const questionFilter = z
  .strictObject({
    status: z.enum(["open", "decided", "expired", "withdrawn", "settled", "all"]).describe("Default `open`."),
    kind: z.string(),
    runId: z.string(),
    assignee: z.string(),
    answerableBy: z.string(),
    priority,
    search: z.string(),
    order: z.enum(["oldest", "newest", "urgent"]),
    brief: flag.describe("Gives an `excerpt` in place of the content."),
    ...paging,
  })
  .partial();

import { z } from "zod";
import { OPTIONS, PRIORITIES } from "../../questions/options/schema.js";
import { type Notation, toZod, toZodShape } from "../../questions/options/to-zod.js";
import { ROLES } from "../access/caller.js";

// These say what shape a request has. The services check what it means, as they do for the library.

export const names = z.array(z.string());
export const fields = z.record(z.string(), z.unknown());
export const duration = z.union([z.string(), z.number()]).describe('Such as "90s", "4h" or "2d", or milliseconds.');
export const priority = z.enum(PRIORITIES);
export const role = z.enum(ROLES);
export const flag = z.enum(["true", "false"]).transform((value) => value === "true");

export const paging = {
  limit: z.coerce.number().int().min(1).max(1000).optional().describe("Default 100."),
  cursor: z.string().optional().describe("The last page's `next`."),
};

export const waiting = z.strictObject({
  wait: z.coerce.number().min(0).optional().describe("Seconds to wait, of which at most 120 count."),
});

export const JSON_NOTATION: Notation = {
  key: (name) => name,
  checksLength: false,
  scalar(shape) {
    if (shape.type === "choice") return z.enum(shape.values);
    const [text, number] = [z.string(), z.number()];
    return { text, name: text, boolean: z.boolean(), count: number, share: number, duration, mapping: fields }[
      shape.type
    ];
  },
};

export const file = z.strictObject({
  name: z.string(),
  mediaType: z.string().optional(),
  data: z
    .string()
    .refine((text) => text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text), "Encode the bytes as base64")
    .transform((text) => Buffer.from(text, "base64"))
    .describe("The bytes, as base64."),
});

/** A question's options, as JSON. */
export const options = toZodShape(OPTIONS, JSON_NOTATION);

export const questionInput = z
  .strictObject({
    ...options,
    deadline: options.deadline.describe("A duration from now, or a moment in ISO 8601."),
    // The published API leaves this object open. The service refuses a key that it does not know.
    autopilot: (toZod(OPTIONS.autopilot, JSON_NOTATION) as z.ZodObject)
      .loose()
      .nullish()
      .describe(OPTIONS.autopilot.description ?? ""),
    content: z.unknown().optional().describe("What is to be judged: text, Markdown or any JSON."),
    key: z
      .string()
      .optional()
      .describe("Asking again with the same key gives the same question. Each caller has its own keys."),
    attachments: z.array(file).optional(),
  })
  .meta({ id: "QuestionInput" });

export const reply = z
  .strictObject({
    outcome: z.string(),
    text: z.string().describe("A comment beside an outcome, or a reply to be read into one."),
    checkComment: z
      .boolean()
      .describe(
        "For a button. If `text` casts doubt on an approval, the status is `unclear`. To confirm, leave it out.",
      ),
    data: z.unknown().describe("The filled form."),
    edited: z.unknown().describe("The whole content, as the person changed it."),
    version: z
      .int()
      .min(0)
      .describe("The question's `version` as the person saw it. 409 for an approval if more has been said since."),
    grant: z
      .strictObject({ for: duration, uses: z.int(), same: names, atMost: z.record(z.string(), z.number()) })
      .partial()
      .describe("With an approval of a question that has `grants`: and more like this."),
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
    key: z.string().describe("The question that this caller asked with this key."),
    runId: z.string(),
    assignee: z.string(),
    answerableBy: z.string(),
    passedOnBy: z.string(),
    priority,
    search: z.string(),
    order: z.enum(["oldest", "newest", "urgent", "settled"]),
    brief: flag.describe("Gives an `excerpt` in place of the content."),
    ...paging,
  })
  .partial();

import { z } from "zod";
import { ruleSchema } from "../../rules/file-schema.js";
import { MOST_RULES } from "../../rules/schema.js";
import { fields } from "./requests.js";

const text = z.string().nullable();
const time = z.iso.datetime();
const action = z.enum(["allow", "refuse", "ask"]);

export const source = z.enum(["rule", "grant", "autopilot", "default"]);
export const verdict = z.enum(["right", "wrong"]);

/** The service checks the rules, so that every problem is reported at once, and in the same words as elsewhere. */
export const draft = {
  rules: z
    .union([z.string(), z.array(z.unknown())])
    .meta({ maxItems: MOST_RULES, description: "A list of `Rule`, or the text of a rules file." }),
  file: z.string().optional().describe("The name that errors give to the text."),
};

const rule = ruleSchema.meta({ id: "Rule" });

export const ruleSet = z
  .object({
    version: z.int(),
    rules: z.array(rule),
    text,
    by: text,
    at: time.nullable(),
    changes: z.array(z.object({ rule: z.string(), change: z.enum(["added", "changed", "moved", "removed"]) })),
  })
  .meta({ id: "RuleSet" });

export const explanation = z.object({
  action,
  rule: text,
  version: z.int(),
  reason: z.string(),
  to: z.unknown(),
  quorum: fields.nullable(),
  steps: z.array(z.object({ rule: z.string(), result: z.string() })),
});

export const replay = z.object({
  questions: z.int(),
  allowed: z.int(),
  refused: z.int(),
  fewer: z.int(),
  doubtful: z.int(),
  rules: z.array(z.object({ rule: z.string(), action, questions: z.int() })),
  differing: z.int(),
  differences: z.array(
    z.object({
      questionId: z.string(),
      kind: text,
      message: z.string(),
      rule: z.string(),
      action,
      outcome: text,
      edited: z.boolean(),
      by: text,
    }),
  ),
});

export const suggestion = z.object({
  rule,
  covers: z.int(),
  agreed: z.int(),
  decisions: z.int(),
  unseen: z.object({ covers: z.int(), agreed: z.int() }),
});

export const grant = z
  .object({
    id: z.string(),
    status: z.enum(["active", "expired", "used", "revoked"]),
    by: z.string(),
    kind: text,
    asker: text,
    questionId: z.string(),
    description: z.string(),
    same: fields,
    atMost: z.record(z.string(), z.number()),
    uses: z.int().nullable(),
    used: z.int(),
    createdAt: time,
    expiresAt: time,
    revokedAt: time.nullable(),
    revokedBy: text,
  })
  .meta({ id: "Grant" });

export const automaticDecision = z
  .object({
    questionId: z.string(),
    kind: text,
    message: z.string(),
    outcome: text,
    source,
    rule: text,
    grant: text,
    by: text,
    at: time,
    review: z.object({ verdict, by: text, at: time, note: text }).nullable(),
  })
  .meta({ id: "AutomaticDecision" });

export const oversightStatus = z
  .object({
    paused: z.object({ by: text, at: time, reason: text }).nullable(),
    interruptionsSaved: z.int(),
    sources: z.array(z.object({ source, decided: z.int(), right: z.int(), wrong: z.int() })),
    rules: z.array(
      z.object({
        rule: z.string(),
        action,
        decided: z.int(),
        checked: z.int(),
        disagreed: z.int(),
        disputed: z.boolean(),
      }),
    ),
  })
  .meta({ id: "OversightStatus" });

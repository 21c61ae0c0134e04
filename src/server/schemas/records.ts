import { z } from "zod";
import { ECHOED_KEYS, OPTIONS } from "../../questions/options/schema.js";
import { toZod } from "../../questions/options/to-zod.js";
import { fields, JSON_NOTATION, names, options, priority, role } from "./requests.js";

// What the API sends, for the OpenAPI document. A later version may add fields.

const text = z.string().nullable();
const time = z.iso.datetime();
const anything = z.unknown();

export function listOf(item: z.ZodType): z.ZodType {
  return z.object({ items: z.array(item) });
}

export function pageOf(item: z.ZodType): z.ZodType {
  return z.object({ items: z.array(item), next: text });
}

export const problem = z
  .looseObject({ type: z.string(), title: z.string(), status: z.int(), detail: z.string(), code: z.string() })
  .meta({ id: "Problem" });

export const reading = z.object({
  outcome: text,
  by: z.string(),
  reason: z.string().optional(),
  suggested: z.string().optional(),
});

const attachment = z
  .object({ id: z.string(), name: z.string(), mediaType: z.string(), size: z.int() })
  .meta({ id: "Attachment" });

const answer = z
  .object({
    by: z.string(),
    at: time,
    channel: z.string(),
    outcome: text,
    text,
    data: anything,
    edited: anything,
    attachments: z.array(attachment),
    metadata: fields,
    reading: reading.nullable(),
    counted: z.boolean(),
    version: z.int().optional(),
    saw: z.int().optional(),
    signedInAt: time.optional(),
  })
  .meta({ id: "Answer" });

const decision = z.object({
  outcome: text,
  text,
  data: anything,
  edited: anything,
  source: z.enum(["person", "quorum", "autopilot", "default", "rule", "grant"]),
  by: text,
  channel: text,
  at: time,
  answers: z.array(answer),
  evidence: anything.optional(),
});

export const execution = z
  .object({
    status: z.enum(["running", "succeeded", "failed", "unknown", "lapsed"]),
    by: text,
    startedAt: time.nullable(),
    endedAt: time.nullable(),
    result: anything,
  })
  .meta({ id: "Execution" });

export const question = z
  .object({
    id: z.string(),
    status: z.enum(["open", "decided", "expired", "withdrawn"]),
    version: z.int(),
    message: z.string(),
    content: anything,
    erasedAt: z.string().optional().describe("Present once it has been erased."),
    ...Object.fromEntries(ECHOED_KEYS.map((key) => [key, toZod(OPTIONS[key], JSON_NOTATION).optional()])),
    excerpt: z.string().optional(),
    outcomes: names,
    choices: z.array(z.looseObject({ name: z.string() })),
    defaultOutcome: text,
    form: fields.nullable(),
    edit: z.union([z.boolean(), fields]),
    key: text,
    kind: text,
    topic: text,
    tags: names,
    runId: text,
    step: text,
    previousId: text,
    to: options.to.nonoptional(),
    assignees: names,
    assignments: z.array(z.looseObject({ person: z.string(), at: time, reasons: names })),
    alert: z.string().optional(),
    claimedBy: text,
    quorum: z.object({ approvals: z.int(), veto: z.boolean(), excludeRequester: z.boolean() }).nullable(),
    priority,
    requester: text,
    sensitive: names,
    metadata: fields,
    attachments: z.array(attachment),
    preReview: z.looseObject({ status: z.string() }).nullable(),
    answers: z.array(answer),
    comments: z.array(
      z.object({
        by: z.string(),
        role: z.enum(["reviewer", "asker"]),
        text: z.string(),
        at: time,
        version: z.int().optional(),
      }),
    ),
    decision: decision.nullable(),
    execution: execution.optional(),
    withdrawal: z.object({ by: text, reason: text }).nullable(),
    createdAt: time,
    deadline: time.nullable(),
    onExpiry: text,
    rule: z.object({ name: z.string(), version: z.int() }).optional().describe("The rule that it is under."),
    settledAt: time.nullable(),
  })
  .meta({ id: "Question" });

export const answerResult = z.object({
  status: z.enum(["decided", "recorded", "unclear"]),
  question,
  reading: reading.nullable(),
});

export const refusedItem = z.object({ id: z.string(), status: z.literal("refused"), error: problem });

export const runStatus = z.enum(["running", "waiting", "completed", "failed", "cancelled"]);

export const run = z
  .object({
    id: z.string(),
    flow: z.string(),
    status: runStatus,
    output: anything,
    error: z.object({ code: z.string(), message: z.string(), step: text }).nullable(),
    questions: z.array(question),
    steps: z.array(z.object({ step: z.string(), status: z.enum(["running", "waiting", "failed"]) })),
    paused: z.literal(true).optional().describe("Present while it waits because its flow is paused."),
    subjects: z.array(z.string()).optional(),
    erasedAt: z.string().optional(),
    parentId: text,
    wakesAt: time.nullable(),
    createdAt: time,
    updatedAt: time,
  })
  .meta({ id: "Run" });

export const graph = z
  .object({
    nodes: z.array(z.looseObject({ id: z.string(), type: z.string() })),
    edges: z.array(z.looseObject({ from: z.string(), to: z.string(), label: z.string().optional() })),
  })
  .meta({ id: "Graph" });

export const flow = z
  .object({ name: z.string(), description: text, inputSchema: fields.nullable(), graph })
  .meta({ id: "Flow" });

const happening = { at: time, type: z.string(), questionId: text, runId: text, actor: text, data: fields };
export const historyEntry = z.object({ ...happening, step: text }).meta({ id: "HistoryEntry" });
export const auditEvent = z.object({ seq: z.int(), ...happening }).meta({ id: "Event" });

export const delivery = z
  .looseObject({ channel: z.string(), person: text, status: z.string(), attempts: z.int(), error: text })
  .meta({ id: "Delivery" });

export const lesson = z
  .object({
    id: z.string(),
    text: z.string(),
    form: z.enum(["rule", "note"]),
    status: z.enum(["proposed", "active", "superseded", "retired"]),
    kind: text,
    source: text,
    origins: z.array(z.object({ questionId: text, runId: text, by: text, at: time })),
    effect: z
      .object({ checked: z.number(), applied: z.number(), correctedAgain: z.number() })
      .describe("Drafts checked against it, those that it changed, and those on which a reviewer gave it again."),
    replaces: names,
    supersededBy: text,
    mayChange: z
      .boolean()
      .optional()
      .describe("For a reviewer: whether it is theirs to edit, accept, retire or restore."),
    createdAt: time,
    updatedAt: time,
  })
  .meta({ id: "Lesson" });

export const credential = z.object({
  id: z.string(),
  type: z.enum(["token", "link", "session"]),
  for: z.string(),
  role,
  tenant: z.string().optional().describe("Absent for the default tenant."),
  label: text,
  createdAt: time,
  expiresAt: time.nullable(),
});

export const me = z
  .object({
    id: z.string(),
    role,
    name: text,
    via: z.enum(["token", "session", "custom"]),
    tenant: z.string().optional().describe("Absent for the default tenant."),
    subject: z.string().optional().describe("The name on the credential, where that is an address and not the id."),
    signedInAt: time.optional().describe("When they last proved who they are to the sign-in provider."),
    limits: z.object({ content: z.int(), reply: z.int(), attachment: z.int() }),
  })
  .meta({ id: "Caller" });

export const person = z
  .object({
    id: z.string(),
    name: text,
    active: z.boolean(),
    contacts: z.record(z.string(), z.string()),
    channels: names,
    groups: names,
    skills: z.record(z.string(), z.number()),
    timeZone: z.string(),
    hours: text,
    leave: z.array(z.object({ from: z.string(), until: z.string(), deputy: z.string().optional() })),
    deputy: text,
    limits: z.object({ open: z.int(), perHour: z.int() }).partial(),
  })
  .meta({ id: "Person" });

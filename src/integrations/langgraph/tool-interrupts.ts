import { z } from "zod";
import { type Shape, shapeOf } from "../../agents/shape.js";
import type { JsonSchema } from "../../base/schemas.js";
import type { AskingHub, Place } from "../asking.js";
import {
  objectionsIn,
  type PastCall,
  type Ruling,
  refusal,
  reviewCall,
  type ToolQuestions,
} from "../tool-questions.js";
import { type ApprovedCall, approvedCall } from "./approved-calls.js";

const fields = z.record(z.string(), z.unknown());
const action = z.object({ name: z.string(), args: fields, description: z.string().optional() });

/** The two forms in which LangChain's `humanInTheLoopMiddleware` interrupts. */
const batched = z.object({
  actionRequests: z.array(action),
  reviewConfigs: z.array(z.object({ allowedDecisions: z.array(z.string()), argsSchema: fields.optional() })),
});
const perCall = action.extend({ type: z.literal("tool_approval") });

const decisionSchema = z.object({
  properties: z.object({
    type: z.object({ const: z.string() }),
    edited_action: z.object({ properties: z.object({ args: fields }) }).optional(),
  }),
});

const conversation = z.object({
  messages: z.array(
    z.object({
      type: z.string(),
      content: z.unknown(),
      tool_calls: z.array(z.object({ id: z.string().optional(), name: z.string(), args: z.unknown() })).optional(),
      tool_call_id: z.string().optional(),
    }),
  ),
});

interface Action extends z.infer<typeof action> {
  allowed: string[];
  schema: JsonSchema | undefined;
}

/** The questions of one interrupt, and how their results become its resume value. */
export interface Consultation {
  works: Array<() => Promise<unknown>>;
  resumeWith(results: unknown[]): unknown;
  approvedIn?(results: unknown[]): ApprovedCall[];
}

interface Decided {
  decision: object;
  approved: ApprovedCall[];
}

export interface Pause {
  place: Place;
  node: string;
  value: unknown;
  responseSchema: JsonSchema | undefined;
  /** The graph's state. */
  values: unknown;
}

/** Undefined for an interrupt of any other form. */
export function consultOnTools(hub: AskingHub, pause: Pause, questions: ToolQuestions): Consultation | undefined {
  const batch = batched.safeParse(pause.value).data;
  const single = perCall.safeParse(pause.value).data;
  const actions = batch
    ? batch.actionRequests.map((request, index): Action => {
        const config = batch.reviewConfigs[index];
        return { ...request, allowed: config?.allowedDecisions ?? [], schema: config?.argsSchema };
      })
    : single && [{ ...single, ...decisionsIn(pause.responseSchema) }];
  if (!actions) return undefined;
  const objections = objectionsIn(pastCalls(pause.values));
  const decide = async (call: Action, index: number): Promise<Decided> => {
    const place = { ...pause.place, identity: [pause.place.identity, index] };
    // The stock description repeats the arguments, which are the question's content.
    const message = call.description?.includes("\nArgs: ") ? undefined : call.description || undefined;
    const ruling = await reviewCall(hub, { place, call, questions, objections, message, shape: await editsOf(call) });
    const approved = ruling.approved ? [approvedCall(ruling.questionId, call.name, ruling.edited ?? call.args)] : [];
    return { decision: toDecision(ruling, call, batch ? "editedAction" : "edited_action"), approved };
  };
  return {
    works: actions.map((call, index) => () => decide(call, index)),
    resumeWith(results) {
      const decisions = (results as Decided[]).map(({ decision }) => decision);
      return batch ? { decisions } : decisions[0];
    },
    approvedIn: (results) => (results as Decided[]).flatMap(({ approved }) => approved),
  };
}

function decisionsIn(schema: JsonSchema = {}): Pick<Action, "allowed" | "schema"> {
  const offered = z.array(decisionSchema).safeParse(schema.oneOf ?? schema.anyOf ?? [schema]).data ?? [];
  return {
    allowed: offered.map(({ properties }) => properties.type.const),
    schema: offered.find(({ properties }) => properties.edited_action)?.properties.edited_action?.properties.args,
  };
}

async function editsOf({ allowed, schema = { type: "object" } }: Action): Promise<Shape | undefined> {
  return allowed.includes("edit") ? shapeOf(schema, "The tool's schema").catch(() => undefined) : undefined;
}

/** Where a tool allows neither `reject` nor `respond`, LangChain fails on a refusal, and so still does not run it. */
function toDecision(ruling: Ruling, { name, args, allowed }: Action, editField: string): object {
  if (!ruling.approved) {
    return {
      type: allowed.includes("respond") && !allowed.includes("reject") ? "respond" : "reject",
      message: ruling.reason,
    };
  }
  if (!ruling.edited && allowed.includes("approve")) return { type: "approve" };
  if (allowed.includes("edit")) return { type: "edit", [editField]: { name, args: ruling.edited ?? args } };
  return toDecision(refusal("This tool allows no approval."), { name, args, allowed, schema: undefined }, editField);
}

function pastCalls(values: unknown): PastCall[][] {
  const messages = conversation.safeParse(values).data?.messages ?? [];
  const rounds: PastCall[][] = [];
  let calls: (typeof messages)[number]["tool_calls"];
  for (const message of messages.slice(messages.findLastIndex(({ type }) => type === "human") + 1)) {
    if (message.type === "ai") {
      calls = message.tool_calls;
      rounds.push([]);
    }
    const call = message.type === "tool" && calls?.find(({ id }) => id === message.tool_call_id);
    if (call) rounds.at(-1)?.push({ ...call, told: String(message.content) });
  }
  return rounds;
}

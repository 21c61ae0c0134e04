import { z } from "zod";
import { mapping, name, optional } from "../../files/fields.js";
import { agentSchema, approval, crewSchema, solveSchema } from "./agent.js";

export const STEP_NAME = /^[A-Za-z_][A-Za-z0-9_]*$/;
export const STEP_NAME_ADVICE = "A step's name has letters, digits and _ only, and does not start with a digit.";

const ref = name.describe('"file:name": an export of a .ts, .mjs, .js or .py file beside the flow.');
const templates = optional(mapping, "Named arguments. ${...} is filled in at any depth.");

const expression = z.strictObject({
  call: z.literal("expression"),
  expr: z.string().describe("A CEL expression, whose value is the step's output."),
});

const code = z.strictObject({ call: z.literal("code").optional(), ref, with: templates });

const script = z.strictObject({
  call: z.literal("script"),
  code: z.string().describe("The body of a Python function of state, outputs, input and item. Needs --allow-code."),
  language: optional(z.literal("python"), "Only python."),
});

const tool = z.strictObject({
  call: z.literal("tool"),
  ref,
  with: templates,
  approval: optional(approval, "Ask a person before the call."),
});

const agent = z.strictObject({ call: z.literal("agent"), with: agentSchema });

const crew = z.strictObject({
  call: z.literal("crew"),
  with: optional(crewSchema, "The crew."),
  from_declaration: optional(name, "A crew's file or folder, within the flow's folder."),
  inputs: optional(mapping, "Values for the {name} slots, over the crew's own. ${...} is filled in."),
});

const solve = z.strictObject({ call: z.literal("solve"), with: solveSchema });

const flow = z.strictObject({
  call: z.literal("flow"),
  file: name.describe("The child flow's file, relative to this one."),
  with: optional(mapping, "The child's inputs. ${...} is filled in at any depth."),
});

const simple = [expression, code, script, tool, agent, crew, solve, flow] as const;

const simpleAction = z.discriminatedUnion("call", simple).meta({ id: "action" });

const each = z.strictObject({
  call: z.literal("each"),
  in: z.string().describe("A CEL expression that gives a list."),
  do: z
    .array(
      z.strictObject({
        name: z.string().regex(STEP_NAME, STEP_NAME_ADVICE),
        if: optional(z.string(), "A CEL condition. The step is skipped where it is false."),
        action: simpleAction,
      }),
    )
    .min(1)
    .describe("Done in order for each item."),
});

export const actionSchema = z.discriminatedUnion("call", [simpleAction, each]);

export type ActionData = z.infer<typeof actionSchema>;
export type Action<Call extends string> = Call extends "code"
  ? z.infer<typeof code>
  : Extract<ActionData, { call: Call }>;

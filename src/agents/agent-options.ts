import { checkName, refuseUnknownKeys } from "../base/options.js";
import type { JsonSchema, StandardSchema } from "../base/schemas.js";
import { createModel } from "../models/model.js";
import type { ModelRef } from "../models/types.js";
import type { AskOptions } from "../questions/options/schema.js";
import { normaliseOutcomes, type OutcomeInput } from "../replies/outcomes.js";
import { checkAskOptions, checkTool, invalidAgent, isToolSource, type Tool, type Tools } from "./tools.js";

export interface AgentOptions<Output = unknown, Name extends string = string> {
  role?: string;
  goal?: string;
  backstory?: string;
  instructions?: string;
  /** Default: the hub's. */
  model?: ModelRef;
  tools?: Tools;
  /** Offers the `ask_human` tool, and says who is asked. */
  askHuman?: boolean | AskOptions;
  /** Makes the answer a value of this shape, and not text. */
  output?: JsonSchema | StandardSchema<unknown, Output>;
  /** Makes the answer one of these names, as for a router. */
  outcomes?: ReadonlyArray<Name | (Exclude<OutcomeInput, string> & { name: Name })>;
  /** Adds lessons to the instructions: with `true` those of this step and its tools, else those of the kinds named. */
  lessons?: boolean | string | readonly string[];
  /** How many turns may call tools. Default 25. */
  maxRounds?: number;
  /** For each stretch of work. Waiting for a person does not count. */
  timeoutSeconds?: number;
  /** The most model calls in a minute. */
  maxRpm?: number;
}

const TEXTS = ["role", "goal", "backstory", "instructions"] as const;
const NUMBERS = ["maxRounds", "timeoutSeconds", "maxRpm"] as const;
const KEYS = [...TEXTS, ...NUMBERS, "model", "tools", "askHuman", "output", "outcomes", "lessons"];
const LARGEST_NUMBER = 1_000_000;

/** Checks all that needs no store or library, so that mistakes show when the flow is defined. */
export function checkAgent(options: AgentOptions, what = "An agent"): void {
  refuseUnknownKeys(options, KEYS, what, "invalid_flow");
  const { model, tools = [], askHuman, output, outcomes, lessons } = options;
  for (const key of TEXTS) {
    if (!["string", "undefined"].includes(typeof options[key])) throw invalidAgent(`${what}'s ${key} must be text.`);
  }
  for (const key of NUMBERS) {
    const value = options[key];
    if (value === undefined || (typeof value === "number" && value > 0 && value <= LARGEST_NUMBER)) continue;
    throw invalidAgent(`${what}'s ${key} must be a number above 0, up to ${LARGEST_NUMBER}.`);
  }
  if (model !== undefined) createModel(model);
  if (!Array.isArray(tools)) throw invalidAgent(`${what}'s tools must be a list.`);
  for (const tool of tools) if (!isToolSource(tool)) checkTool(tool as Tool);
  if (askHuman !== undefined && typeof askHuman !== "boolean") checkAskOptions(askHuman, `${what}'s askHuman`);
  if (outcomes !== undefined && (output !== undefined || normaliseOutcomes(outcomes).length === 0)) {
    throw invalidAgent(`${what} takes either an output schema or a list of one or more outcomes.`);
  }
  if (lessons !== undefined && typeof lessons !== "boolean") {
    for (const kind of [lessons].flat()) checkName(kind, `${what}'s kind of lessons`, "invalid_flow");
  }
}

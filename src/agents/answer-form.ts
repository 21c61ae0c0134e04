import { isRecord } from "../base/options.js";
import type { ValueRequest } from "../models/structured.js";
import { normaliseOutcomes, type Outcome } from "../replies/outcomes.js";
import type { AgentOptions } from "./agent-options.js";
import { shapeOf } from "./shape.js";

/** How an agent that does not answer in free text is asked, and how its answer is read. */
export interface AnswerForm extends Pick<ValueRequest<unknown>, "schema" | "parse" | "plain"> {
  instruction: string;
}

export async function answerFormOf({ output, outcomes }: AgentOptions): Promise<AnswerForm | undefined> {
  if (outcomes) return choiceAmong(normaliseOutcomes(outcomes));
  if (!output) return undefined;
  const shape = await shapeOf(output, "The agent's output schema");
  const { $schema: _, $defs, definitions, ...root } = shape.json;
  const isObject = root.type === "object";
  const wrapped = { type: "object", properties: { value: root }, required: ["value"], additionalProperties: false };
  const schema = { ...(isObject ? root : wrapped), $defs, definitions };
  return {
    schema,
    instruction: `Your final answer is only JSON that fits this JSON Schema: ${JSON.stringify(schema)}`,
    parse: (answer) => shape.parse(!isObject && isRecord(answer) ? answer.value : answer, "answer"),
  };
}

function choiceAmong(outcomes: readonly Outcome[]): AnswerForm {
  const names = outcomes.map(({ name }) => name);
  const named = (text: unknown): string | undefined =>
    names.find((name) => typeof text === "string" && name.toLowerCase() === text.trim().toLowerCase());
  const listed = outcomes.map(({ name, description }) => (description ? `- ${name}: ${description}` : `- ${name}`));
  return {
    schema: {
      type: "object",
      properties: { outcome: { type: "string", enum: names } },
      required: ["outcome"],
      additionalProperties: false,
    },
    instruction: ["Your final answer is the name of exactly one of these outcomes:", ...listed].join("\n"),
    parse(answer) {
      const outcome = named(isRecord(answer) ? answer.outcome : undefined);
      if (outcome === undefined) throw new Error(`it named none of ${names.join(", ")}`);
      return outcome;
    },
    plain: { instruction: `Answer with exactly one of these and nothing else: ${names.join(", ")}`, parse: named },
  };
}

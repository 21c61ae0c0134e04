import type { JsonSchema } from "../../base/schemas.js";
import { toText } from "../../base/values.js";
import type { AgentOptions } from "../agent-options.js";
import { runAgent } from "../run-agent.js";
import type { Attempt, AttemptInput } from "./types.js";

const INSTRUCTIONS = `A person will help if you cannot do this task well alone, so do not guess.
Put the finished work in "result", and in "confidence" the chance, from 0 to 1, that it is right.
If you lack a fact, a rule or a permission, say what you need in "stuck", and in "part" which part of the task that \
holds up, if not all of it. Otherwise leave both empty.`;

type Report = Required<Attempt>;

/** `input` is masked already. */
export async function attemptWithAgent(
  agent: AgentOptions,
  result: JsonSchema | undefined,
  input: AttemptInput,
): Promise<Attempt> {
  const { $schema: _, $defs, definitions, ...shape } = result ?? { type: "string" };
  const output = {
    type: "object",
    properties: {
      result: { anyOf: [shape, { type: "null" }] },
      confidence: { type: "number", minimum: 0, maximum: 1 },
      stuck: { type: "string" },
      part: { type: "string" },
    },
    required: ["result", "confidence", "stuck", "part"],
    additionalProperties: false,
    ...($defs !== undefined && { $defs }),
    ...(definitions !== undefined && { definitions }),
  };
  const instructions = [agent.instructions, INSTRUCTIONS].filter(Boolean).join("\n\n");
  const options = { ...agent, instructions, output } as AgentOptions<Report, never>;
  const report = await runAgent<Report>(input.step, options, promptOf(input));
  // Small models write "none" where they were told to write nothing.
  const said = (text: string): string | undefined =>
    /^\W*(no|none|false|null|n\/a)?\W*$/i.test(text) ? undefined : text;
  return {
    result: report.result ?? undefined,
    confidence: report.confidence,
    stuck: said(report.stuck),
    part: said(report.part),
  };
}

function promptOf({ task, context, guidance, problem }: AttemptInput): string {
  return [
    task,
    context != null && `Context:\n${toText(context)}`,
    guidance.length > 0 &&
      `Guidance from people, to follow where it applies:\n${guidance.map((line) => `- ${line}`).join("\n")}`,
    problem && `Your last attempt failed: ${problem}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

import { type AgentOptions, checkAgent } from "../../../agents/agent-options.js";
import { ownModelsOf, withOwnModels } from "../../../agents/own-models.js";
import { runAgent } from "../../../agents/run-agent.js";
import type { Tool, ToolSource } from "../../../agents/tools.js";
import { HandraiseError } from "../../../base/errors.js";
import { isMapping } from "../../../base/options.js";
import { type JsonSchema, toJsonSchema } from "../../../base/schemas.js";
import { toText } from "../../../base/values.js";
import type { Path } from "../../../documents/document.js";
import { given } from "../../files/fields.js";
import type { FlowLoader } from "../flow-loader.js";
import type { Action } from "../schema/action.js";
import type { CrewAgentData, OutputShapeData } from "../schema/agent.js";
import { importModel } from "../state.js";
import type { ActionFunction, StepCompiler } from "../step-compiler.js";
import { compileMcp, compileTool, type Factory, requiringApproval } from "./tools.js";

/** Given `labels`, the agent is a router, and must answer with one of them. */
export async function compileAgentAction(
  { with: data }: Action<"agent">,
  base: Path,
  compiler: StepCompiler,
  labels: readonly string[] | undefined,
): Promise<ActionFunction> {
  const path = [...base, "with"];
  const input = compiler.template<unknown>([...path, "input"], data.input);
  const make = await compileAgent(data, path, compiler);
  const output = await compileOutputSchema(data.response_format, [...path, "response_format"], compiler.loader);
  if (output && labels)
    compiler.loader.report([...path, "response_format"], "A router answers with a label. Remove this.");
  const run: ActionFunction = async (context) => {
    const asked = input(await compiler.scope(context));
    const text = typeof asked === "string" ? asked : transcriptOf(asked);
    if (text === undefined) {
      const message = `An agent's input must be text or messages, and ${JSON.stringify(data.input)} gave something else. Put words around it.`;
      throw new HandraiseError("expression_failed", message);
    }
    return runAgent(context, { ...(await make(context)), ...given({ output, outcomes: labels }) }, text);
  };
  return withOwnModels(run, ownModelsOf(make));
}

/** CrewAI also takes a conversation. The agent is given it as text, and answers its last message. */
function transcriptOf(messages: unknown): string | undefined {
  const isMessage = (one: unknown): boolean => isMapping(one) && typeof one.role === "string" && "content" in one;
  if (!Array.isArray(messages) || messages.length === 0 || !messages.every(isMessage)) return undefined;
  const turns = messages.map(({ role, content }) => `${role}: ${toText(content ?? "")}`);
  return ["Answer the last message of this conversation.", ...turns].join("\n\n");
}

export async function compileAgent(
  data: CrewAgentData,
  path: Path,
  compiler: StepCompiler,
): Promise<Factory<AgentOptions>> {
  const agent = { ...given(data), ...given(data.settings ?? {}) };
  const at = (key: "tools" | "mcps", index: number): Path => [
    ...path,
    ...(data.settings?.[key] ? ["settings"] : []),
    key,
    index,
  ];
  const factories: (Factory<Tool | ToolSource> | undefined)[] = [];
  for (const [index, tool] of (agent.tools ?? []).entries())
    factories.push(await compileTool(tool, at("tools", index), compiler));
  for (const [index, mcp] of (agent.mcps ?? []).entries())
    factories.push(await compileMcp(mcp, at("mcps", index), compiler));
  const { role, goal, backstory, instructions, lessons } = agent;
  const options = given({
    ...{ role, goal, backstory, instructions, lessons },
    model: agent.llm as AgentOptions["model"],
    askHuman: agent.ask_human,
    maxRounds: agent.max_iter,
    maxRpm: agent.max_rpm,
    timeoutSeconds: agent.max_execution_time,
  });
  await compiler.loader.attempt(path, async () => checkAgent(options));
  const make: Factory<AgentOptions> = async (context) => {
    const tools = await Promise.all(factories.flatMap((tool) => tool?.(context) ?? []));
    const gated = agent.tools_requiring_approval ?? [];
    return { ...options, tools: gated.length > 0 ? [requiringApproval(tools, gated)] : tools };
  };
  return withOwnModels(make, [options.model]);
}

export async function compileOutputSchema(
  data: OutputShapeData | null | undefined,
  path: Path,
  loader: FlowLoader,
): Promise<JsonSchema | undefined> {
  if (!data) return undefined;
  const { python, json_schema: schema } = data;
  if (!python === !schema) return loader.report(path, 'Give either "json_schema" or "python".');
  return loader.attempt(path, async () =>
    python
      ? (await importModel(python.replace(/\.(?=[^.:]+$)/, ":"), loader)).schema
      : toJsonSchema(schema, "It", "invalid_flow"),
  );
}

import { z } from "zod";
import { BRIEF_KEYS } from "../../../agents/solve/options.js";
import { ASK_KEYS } from "../../../questions/options/schema.js";
import { count, duration, mapping, model, name, names, optional } from "../../files/fields.js";
import { fileOptions } from "../../files/question-options.js";
import { ignoredKeys, unsupportedKeys } from "./unsupported-keys.js";

const REMOVE = "Remove it.";
const USE_A_GATE = "Check the answer in a later step, or with human_feedback.";
const USE_A_TOOL = "Give the agent a tool for it.";
const USE_LESSONS = "Set learn on a gate, and lessons on the agent.";
const USE_STEPS = "Write the order of work as tasks, or as steps of the flow.";

const SAVE_LATER = "Write the file in a later step.";

const textMapping = z.record(z.string(), z.string());

export const approval = z.union([
  z.boolean(),
  z.strictObject({
    when: optional(name, "A CEL condition over `args`. Default: always."),
    message: optional(name, "What the person is asked."),
    ...fileOptions([...ASK_KEYS.filter((key) => key !== "metadata"), "grants"]),
    sensitive: optional(names, "Paths in the arguments to mask."),
  }),
]);
const APPROVAL = "Ask a person before each call.";

const tool = z.union([name, z.strictObject({ ref: name, approval: optional(approval, APPROVAL) })]);

const mcp = z.union([
  name,
  z.strictObject({
    url: optional(name, "The address of a server that speaks streamable HTTP."),
    headers: optional(textMapping, "Sent with each request."),
    command: optional(name, "A server to start. Needs --allow-code."),
    args: optional(z.array(z.string()), "The command's arguments."),
    env: optional(textMapping, "The command's environment."),
    only: optional(names, "The tools to offer. Default: all of them."),
    approval: optional(approval, APPROVAL),
    streamable: optional(z.literal(true), "Only streamable HTTP is supported."),
    ...ignoredKeys("cache_tools_list"),
    ...unsupportedKeys({ tool_filter: "List the tools under only." }),
  }),
]);

const outputShape = z.strictObject({
  python: optional(name, 'A pydantic model, such as "models.Verdict".'),
  json_schema: optional(mapping, "A JSON Schema."),
});

const agentFields = {
  role: optional(z.string(), "Who the agent is."),
  goal: optional(z.string(), "What it tries to achieve."),
  backstory: optional(z.string(), "Background for the model."),
  instructions: optional(z.string(), "Further instructions for the model."),
  llm: optional(model, "Its model. Default: the one in the settings."),
  tools: optional(z.array(tool), 'Refs to tools, such as "tools:search".'),
  mcps: optional(z.array(mcp), "MCP servers whose tools it may use."),
  tools_requiring_approval: optional(z.array(name), "Tools, by name, whose every call a person must approve."),
  ask_human: optional(z.boolean(), "Let the agent ask a person."),
  lessons: optional(z.boolean(), "Give it the lessons of this step as instructions."),
  max_iter: optional(count, "The most rounds of tool calls."),
  max_rpm: optional(count, "The most model calls a minute."),
  max_execution_time: optional(count, "A time limit in seconds, waiting excluded."),
  ...ignoredKeys("verbose", "cache", "max_retry_limit", "respect_context_window", "use_system_prompt"),
  ...unsupportedKeys({
    type: REMOVE,
    from_repository: "Write out the role, goal and backstory.",
    apps: USE_A_TOOL,
    allow_delegation: USE_STEPS,
    allow_code_execution: USE_A_TOOL,
    planning: USE_STEPS,
    planning_config: USE_STEPS,
    reasoning: USE_STEPS,
    memory: USE_LESSONS,
    knowledge_sources: USE_A_TOOL,
    skills: USE_A_TOOL,
    guardrail: USE_A_GATE,
    multimodal: REMOVE,
    inject_date: "Put the date in the input.",
    function_calling_llm: "Set llm.",
    step_callback: REMOVE,
    router_llm: "Set llm to one model.",
    conversational: "Write the exchange as a gate in a loop.",
    artifacts: USE_A_TOOL,
  }),
};

export const crewAgentSchema = z
  .strictObject({ ...agentFields, settings: optional(z.strictObject(agentFields), "More of the same keys.") })
  .meta({ id: "crew_agent" });

export const agentSchema = crewAgentSchema.extend({
  input: z
    .union([z.string(), z.array(mapping).min(1)])
    .describe("What the agent is asked: text, or a list of {role, content}. ${...} is filled in."),
  ...unsupportedKeys({ input_files: USE_A_TOOL, artifact: SAVE_LATER }),
  response_format: optional(outputShape, "The shape of its answer. Default: text."),
});

export const solveSchema = z.strictObject({
  task: name.describe("What is to be done. ${...} is filled in."),
  context: z.unknown().optional().describe("Data for the task. ${...} is filled in at any depth."),
  agent: optional(crewAgentSchema, "The agent that attempts it. Default: a plain one, if there is a model."),
  attempt: optional(name, "A ref to a JavaScript function that attempts it, in place of an agent."),
  check: optional(name, "CEL over result, task and context. true passes a result; text says what is wrong with it."),
  output: optional(mapping, "A JSON Schema of the result, whoever supplies it."),
  min_confidence: optional(z.number().min(0).max(1), "Below it a person is asked. Default: 0.7."),
  agree: optional(count, "How many attempts must give the same result. Default: 1."),
  budget: optional(
    z.strictObject({ attempts: count.nullish(), time: duration.nullish(), tokens: count.nullish() }),
    "For the work between one question and the next.",
  ),
  risks: optional(names, "A task with any of these words is not attempted until a person approves."),
  max_rounds: optional(z.int().min(0), "How often people may send the agent back to work. Default: 3."),
  llm: optional(model, "Analyses the task and draws lessons. Default: the agent's."),
  sensitive: optional(names, "Paths in the context to keep from models, channels and lessons."),
  learn: optional(z.boolean(), "Whether guidance is kept for like tasks. Default: true."),
  allow_unsolved: optional(z.boolean(), "Go on, where a person stopped it or nobody answered."),
  ...fileOptions(BRIEF_KEYS),
  metadata: optional(mapping, "Kept with each question."),
});

const task = z.strictObject({
  description: name.describe("What to do. {name} is filled from the inputs."),
  expected_output: name.describe("What a good result looks like."),
  name: optional(name, "For the context of later tasks."),
  agent: optional(name, "Who does it. May be left out in a crew of one."),
  context: optional(names, "The earlier tasks whose results it sees. Default: all of them."),
  human_input: optional(
    z.union([z.boolean(), z.strictObject(fileOptions(ASK_KEYS))]),
    "A person accepts the result, or sends it back. A mapping says who is asked, and how.",
  ),
  output_json: optional(outputShape, "The shape of its result."),
  output_pydantic: optional(outputShape, "The shape of its result."),
  ...unsupportedKeys({
    type: REMOVE,
    async_execution: "Use parallel steps of the flow.",
    tools: "List them on the task's agent.",
    markdown: "Ask for Markdown in expected_output.",
    output_file: SAVE_LATER,
    artifact: SAVE_LATER,
    input_files: USE_A_TOOL,
    guardrail: USE_A_GATE,
    guardrails: USE_A_GATE,
    callback: REMOVE,
  }),
});

const crewFields = {
  name: optional(z.string(), "The crew's name."),
  tasks: z.array(task).min(1).describe("Done one after another."),
  inputs: optional(mapping, "Values for the {name} slots. ${...} is filled in."),
  process: optional(
    z.literal("sequential", "CrewAI's hierarchical process is not supported. Use sequential."),
    "Only sequential is supported.",
  ),
  ...ignoredKeys("verbose", "cache", "tracing", "share_crew"),
  ...unsupportedKeys({
    manager_agent: USE_STEPS,
    manager_llm: USE_STEPS,
    artifacts: USE_A_TOOL,
    planning: USE_STEPS,
    memory: USE_LESSONS,
    knowledge_sources: USE_A_TOOL,
  }),
};

/** Each agent is checked by itself, since there are several ways to list them. */
export const crewSchema = z.strictObject({
  agents: z
    .union([z.record(z.string(), crewAgentSchema), z.array(z.union([name, mapping]))])
    .describe("By name. In a crew's own file, a list of names stands for agents/NAME.jsonc."),
  ...crewFields,
});

export type ApprovalData = z.infer<typeof approval>;
export type McpData = z.infer<typeof mcp>;
export type OutputShapeData = z.infer<typeof outputShape>;
export type CrewAgentData = z.infer<typeof crewAgentSchema>;
export type CrewData = z.infer<typeof crewSchema>;

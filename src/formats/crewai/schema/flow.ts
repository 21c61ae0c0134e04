import { z } from "zod";
import { count, duration, mapping, name, names, optional } from "../../files/fields.js";
import { actionSchema, STEP_NAME } from "./action.js";
import { gateSchema } from "./gate.js";
import { ignoredKeys, unsupportedKeys } from "./unsupported-keys.js";

export const CREWAI_SCHEMA = "crewai.flow/v1";
export const HANDRAISE_SCHEMA = "handraise.flow/v1";

export type ConditionData = string | { and?: ConditionData[]; or?: ConditionData[] };

const branches = z.lazy(() => z.array(condition).min(1)).optional();
const condition: z.ZodType<ConditionData> = z
  .union([
    name,
    z
      .strictObject({ and: branches, or: branches })
      .refine(
        (value) => Object.keys(value).length === 1,
        'Write either "and" or "or". To use both, nest one in the other.',
      )
      .meta({ minProperties: 1, maxProperties: 1 }),
  ])
  .meta({ id: "condition" });

const persist = optional(
  z.strictObject(ignoredKeys("enabled", "verbose", "persistence")),
  "Accepted for CrewAI. It has no effect: every run is durable.",
);

/** The keys that `crewai.flow/v1` does not have. */
export const stepOptions = {
  retry: optional(
    z.strictObject({
      attempts: count.describe("Tries in all, the first included."),
      backoff: optional(duration, "The wait after the first failure, doubled after each further one. Default: 1s."),
      max_backoff: optional(duration, "The longest wait. Default: 5m."),
    }),
    "Try again when the step fails.",
  ),
  timeout: optional(duration, 'A limit on each try, such as "30s". Waiting for a person does not count.'),
};

export const methodSchema = z.strictObject({
  description: optional(z.string(), "What the step is for."),
  start: optional(z.union([z.boolean(), condition]), "true to run when the flow starts, or a condition."),
  listen: optional(condition, "The step or outcome that it follows, or {and: [...]} or {or: [...]}."),
  do: actionSchema.describe("What the step does."),
  router: optional(z.boolean(), "The step's output is a label that other steps listen to."),
  emit: optional(names, "The labels that a router can give."),
  human_feedback: optional(gateSchema, "Makes the step a gate: a person reviews its output."),
  persist,
  ...stepOptions,
});

const stateSchema = z.strictObject({
  type: optional(z.enum(["dict", "json_schema", "pydantic", "unknown"]), "How the state is described."),
  default: optional(mapping, "The first state. A run's inputs replace these keys."),
  json_schema: optional(mapping, "Checks a run's inputs, and gives defaults."),
  ref: optional(name, 'A pydantic model or a Standard Schema, such as "models:State".'),
  reducers: optional(z.record(z.string(), name), 'By key, how parallel writes merge: "append", "sum" or a ref.'),
});

/** All of a flow file but its steps, which are checked one by one so that a broken step does not hide the others. */
export const headSchema = z.strictObject({
  $schema: optional(z.string(), "Where an editor finds this JSON Schema."),
  schema: optional(z.enum([HANDRAISE_SCHEMA, CREWAI_SCHEMA]), `The format. Default: ${HANDRAISE_SCHEMA}.`),
  name: name.describe("The flow's name."),
  description: optional(z.string(), "What the flow is for."),
  state: optional(stateSchema, "The data that a run starts with."),
  config: optional(
    z.strictObject({
      max_method_calls: optional(count, "How often one step may run before the run fails. Default: 100."),
      ...ignoredKeys("tracing", "stream", "memory", "checkpoint", "suppress_flow_events", "defer_trace_finalization"),
      ...unsupportedKeys({ input_provider: "Ask with human_feedback, or with askAndWait in a JavaScript step." }),
    }),
    "Settings of the flow as a whole.",
  ),
  persist,
  conversational: optional(
    z
      .looseObject({ enabled: z.unknown().optional() })
      .refine(({ enabled }) => enabled === false, {
        error: "CrewAI's conversational flows are not supported. Write the exchange as a gate in a loop.",
      })
      .meta({ required: ["enabled"], properties: { enabled: { const: false } } }),
    "Not supported.",
  ),
  methods: mapping,
});

export const flowFileSchema = headSchema.extend({
  methods: z.record(z.string().regex(STEP_NAME), methodSchema).describe("The steps, by name."),
});

export type StateData = z.infer<typeof stateSchema>;
export type MethodData = z.infer<typeof methodSchema>;

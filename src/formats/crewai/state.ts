import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { isMapping, type Mapping } from "../../base/options.js";
import {
  isStandardSchema,
  type JsonSchema,
  parseStandard,
  type StandardSchema,
  toJsonSchema,
  validatorFor,
} from "../../base/schemas.js";
import { didYouMean } from "../../base/suggest.js";
import { mapScalars, pathKey } from "../../documents/document.js";
import type { Program, Reducer } from "../../runs/program.js";
import { importTarget, locateRef } from "../code/refs.js";
import type { FlowLoader } from "./flow-loader.js";
import type { StateData } from "./schema/flow.js";

export interface CompiledState extends Required<Pick<Program, "initialState" | "inputSchema" | "reducers">> {
  readonly isTyped: boolean;
  /** The names, such as `state.price`, that are declared as doubles. */
  readonly decimals: readonly string[];
}

interface StateModel {
  readonly schema?: JsonSchema | undefined;
  readonly standard?: StandardSchema;
  readonly defaults?: Mapping;
}

export async function compileState(data: StateData, flow: string, loader: FlowLoader): Promise<CompiledState> {
  const model = await findModel(data, loader);
  const fields = fieldsOf(model.schema);
  const required = Array.isArray(model.schema?.required) ? model.schema.required : [];
  const declared = fields.flatMap(([key, field]) => ("default" in field ? [[key, field.default]] : []));
  const defaults: Mapping = { ...Object.fromEntries(declared), ...model.defaults, ...data.default };
  const what = `The state of ${flow}`;

  const check = async (state: Mapping): Promise<Mapping> => {
    for (const [key, field] of fields) if (Object.hasOwn(state, key)) state[key] = coerce(state[key], field);
    if (model.standard) return (await parseStandard(model.standard, state, what, "invalid_input")) as Mapping;
    if (!model.schema) return state;
    const isSet = ([key, value]: [string, unknown]): boolean => value !== null || required.includes(key);
    const problems = (await validatorFor(model.schema))(
      Object.fromEntries(Object.entries(state).filter(isSet)),
      "state",
    );
    if (problems.length > 0) {
      const message = `${what} is not valid: ${problems.join("; ")}. Correct the run's inputs (--input KEY=VALUE).`;
      throw new HandraiseError("invalid_input", message, { details: { problems } });
    }
    return { ...Object.fromEntries(fields.map(([key]) => [key, null])), ...state };
  };

  return {
    isTyped: Boolean(model.schema ?? model.standard),
    decimals: [...numberFields(model.schema, "state"), ...writtenDecimals(data.default, loader)],
    reducers: await compileReducers(data.reducers ?? {}, loader),
    async initialState(inputs: Mapping, runId: string): Promise<Mapping> {
      const id = required.includes("id") ? { id: runId } : {};
      const state = await check({ ...id, ...structuredClone(defaults), ...inputs });
      return { ...state, id: state.id || runId };
    },
    inputSchema: async () => describeInputs(model.schema, defaults),
  };
}

async function findModel(data: StateData, loader: FlowLoader): Promise<StateModel> {
  if (data.type === "json_schema" && !data.json_schema) loader.report(["state"], '"json_schema" is missing.');
  if (data.type === "dict" && (data.json_schema || data.ref)) {
    loader.report(["state", "type"], "A dict has no json_schema or ref. Remove this line to have the state checked.");
  }
  if (data.ref && data.type !== "unknown") {
    try {
      return await importModel(data.ref, loader);
    } catch (error) {
      if (!isHandraiseError(error)) throw error;
      const message = `The state's model could not be loaded: ${messageOf(error)}`;
      if (data.json_schema) loader.warn(["state", "ref"], `${message} Its json_schema is used.`);
      else loader.reportOrWarn(["state", "ref"], message);
    }
  }
  const { json_schema: written } = data;
  const checked = async (): Promise<JsonSchema> => toJsonSchema(written, "It", "invalid_flow");
  return { schema: written ? await loader.attempt(["state", "json_schema"], checked) : undefined };
}

export async function importModel(ref: string, loader: FlowLoader): Promise<StateModel> {
  const target = locateRef(ref, loader.folder);
  if (target.language === "python") {
    if (!loader.mayImport(target)) throw new HandraiseError("invalid_flow", `"${ref}" is not beside the flow.`);
    return (await loader.python.run({ operation: "describe_model", ref, paths: target.paths })).value as StateModel;
  }
  const standard = await importTarget(target);
  if (!isStandardSchema(standard)) throw new HandraiseError("invalid_flow", `"${ref}" is not a Standard Schema.`);
  // A schema that has no JSON Schema form still validates the inputs. The flow then publishes no input schema.
  return { standard, schema: await toJsonSchema(standard, ref, "invalid_flow").catch(() => undefined) };
}

async function compileReducers(written: Record<string, string>, loader: FlowLoader): Promise<Record<string, Reducer>> {
  const reducers: [string, Reducer][] = [];
  for (const [key, name] of Object.entries(written)) {
    const path = ["state", "reducers", key];
    if (name === "append" || name === "sum") reducers.push([key, name]);
    else if (!name.includes(":"))
      loader.report(path, `Expected append, sum or a ref.${didYouMean(name, ["append", "sum"])}`);
    else {
      const target = await loader.resolve(path, name);
      if (target?.language === "javascript" && typeof target.value === "function") {
        reducers.push([key, target.value as Reducer]);
      } else if (target) loader.report(path, "A reducer must be a JavaScript function.");
    }
  }
  return Object.fromEntries(reducers);
}

function fieldsOf(schema: JsonSchema | undefined): [string, Mapping][] {
  const entries = Object.entries(isMapping(schema?.properties) ? schema.properties : {});
  return entries.filter((entry): entry is [string, Mapping] => isMapping(entry[1]));
}

/** A command line cannot tell 42 from "42", so the declared type decides. */
function coerce(value: unknown, { type }: Mapping): unknown {
  if (type === "string" && (typeof value === "number" || typeof value === "boolean")) return String(value);
  if (typeof value !== "string") return value;
  if ((type === "number" || type === "integer") && /^-?\d{1,15}(\.\d+)?$/.test(value)) return Number(value);
  return type === "boolean" && /^(true|false)$/i.test(value) ? value.toLowerCase() === "true" : value;
}

function numberFields(schema: JsonSchema | undefined, prefix: string): string[] {
  return fieldsOf(schema).flatMap(([key, field]) =>
    [field.type].flat().includes("number") ? [`${prefix}.${key}`] : numberFields(field, `${prefix}.${key}`),
  );
}

function writtenDecimals(defaults: unknown, { document }: FlowLoader): string[] {
  const names: string[] = [];
  mapScalars(defaults, (value, path) => {
    const written = document.spellings[pathKey(["state", "default", ...path])] ?? String(value);
    if (typeof value === "number" && written.includes(".")) names.push(["state", ...path].join("."));
  });
  return names;
}

function describeInputs(schema: JsonSchema | undefined, defaults: Mapping): JsonSchema | undefined {
  const fields = new Map(fieldsOf(schema));
  for (const [key, value] of Object.entries(defaults)) {
    const type = value === null ? {} : { type: Array.isArray(value) ? "array" : typeof value };
    fields.set(key, { ...(fields.get(key) ?? type), default: value });
  }
  if (!schema && fields.size === 0) return undefined;
  const required = Array.isArray(schema?.required) ? schema.required : [];
  return {
    ...schema,
    type: "object",
    properties: Object.fromEntries(fields),
    required: required.filter((key) => key !== "id" && !Object.hasOwn(defaults, key)),
  };
}

import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { AgentOptions } from "../../../agents/agent-options.js";
import { type CrewTask, runCrew } from "../../../agents/crew.js";
import { ownModelsOf, withOwnModels } from "../../../agents/own-models.js";
import { isMapping, type Mapping } from "../../../base/options.js";
import { didYouMean } from "../../../base/suggest.js";
import type { Path } from "../../../documents/document.js";
import { checkShape } from "../../../documents/shape.js";
import { given, name as nameSchema } from "../../files/fields.js";
import type { Action } from "../schema/action.js";
import { type CrewData, crewAgentSchema, crewSchema } from "../schema/agent.js";
import type { Run, StepCompiler } from "../step-compiler.js";
import { compileAgent, compileShape } from "./agent.js";
import type { Maker } from "./tools.js";

const EXTENSIONS = [".jsonc", ".json", ".yaml", ".yml"];
const namedAgentSchema = crewAgentSchema.extend({ name: nameSchema.optional() });

export async function compileCrewAction(
  action: Action<"crew">,
  path: Path,
  compiler: StepCompiler,
): Promise<Run | undefined> {
  const overrides = compiler.template([...path, "inputs"], action.inputs ?? {});
  if (!action.with === !action.from_declaration) {
    return compiler.loading.report(path, 'A crew needs either "with" or "from_declaration".');
  }
  const own = action.with
    ? compiler
    : await open(action.from_declaration ?? "", [...path, "from_declaration"], compiler);
  if (!own) return undefined;
  const base = action.with ? [...path, "with"] : [];
  const crew = action.with ?? checkShape(crewSchema, own.loading.document, [], own.loading.options.problems).value;
  if (!crew) return undefined;

  const kept = Object.entries(crew.inputs ?? {}).filter(([key]) => !Object.hasOwn(action.inputs ?? {}, key));
  const inputs = own.template([...base, "inputs"], Object.fromEntries(kept));
  const makers = await compileAgents(crew.agents, [...base, "agents"], own);
  const tasks = await compileTasks(crew.tasks, [...makers.keys()], [...base, "tasks"], own);
  const run: Run = async (context) => {
    const agents: [string, AgentOptions][] = [];
    for (const [name, make] of makers) agents.push([name, (await make?.(context)) ?? {}]);
    const values: Mapping = { ...inputs(await own.scope(context)), ...overrides(await compiler.scope(context)) };
    return runCrew(context, { agents: Object.fromEntries(agents), tasks }, values);
  };
  return withOwnModels(run, [...makers.values()].flatMap(ownModelsOf));
}

/** A compiler for the crew or agent file that `name` stands for, as a file, a folder or a name without extension. */
async function open(name: string, path: Path, compiler: StepCompiler): Promise<StepCompiler | undefined> {
  const { loading } = compiler;
  const stem = resolve(loading.folder, name);
  const inside = relative(loading.folder, stem);
  if (inside.split(sep)[0] === ".." || isAbsolute(inside))
    return loading.report(path, "It must be within the flow's folder.");
  const { files } = loading.options;
  const candidates = [stem, ...EXTENSIONS.flatMap((extension) => [join(stem, `crew${extension}`), stem + extension])];
  const file = candidates.find((candidate) => files.exists(candidate));
  if (!file) return loading.report(path, `There is no ${inside}, ${inside}.jsonc or ${join(inside, "crew.jsonc")}.`);
  return loading.attempt(path, async () => compiler.within(files.read(file)));
}

async function compileAgents(
  written: CrewData["agents"],
  path: Path,
  compiler: StepCompiler,
): Promise<Map<string, Maker<AgentOptions> | undefined>> {
  const makers = new Map<string, Maker<AgentOptions> | undefined>();
  if (isMapping(written)) {
    for (const [name, agent] of Object.entries(written))
      makers.set(name, await compileAgent(agent, [...path, name], compiler));
    return makers;
  }
  const { loading } = compiler;
  for (const [index, entry] of written.entries()) {
    const at = [...path, index];
    if (typeof entry === "string") {
      const own = await open(join(dirname(loading.document.file), "agents", entry), at, compiler);
      makers.set(entry, own && (await checkAgent([], own)));
    } else if (typeof entry.name === "string") makers.set(entry.name, await checkAgent(at, compiler));
    else {
      const [name, ...others] = Object.keys(entry);
      if (name === undefined || others.length > 0) loading.report(at, '"name" is missing.');
      else makers.set(name, await checkAgent([...at, name], compiler));
    }
  }
  return makers;
}

async function checkAgent(path: Path, compiler: StepCompiler): Promise<Maker<AgentOptions> | undefined> {
  const { document, options } = compiler.loading;
  const { value } = checkShape(namedAgentSchema, document, path, options.problems);
  return value && compileAgent(value, path, compiler);
}

async function compileTasks(
  written: CrewData["tasks"],
  agents: string[],
  path: Path,
  compiler: StepCompiler,
): Promise<CrewTask[]> {
  const { loading } = compiler;
  const tasks: CrewTask[] = [];
  for (const [index, task] of written.entries()) {
    const at = [...path, index];
    const agent = task.agent ?? (agents.length === 1 ? agents[0] : undefined) ?? "";
    if (!agents.includes(agent)) {
      loading.report(
        [...at, "agent"],
        `Name one of the crew's agents: ${agents.join(", ")}.${didYouMean(agent, agents)}`,
      );
    }
    const earlier = tasks.flatMap(({ name }) => name ?? []);
    for (const name of (task.context ?? []).filter((each) => !earlier.includes(each))) {
      loading.report([...at, "context"], `No earlier task is named "${name}".${didYouMean(name, earlier)}`);
    }
    if (task.name && earlier.includes(task.name))
      loading.report([...at, "name"], "Two tasks have this name. Rename one.");
    const key = task.output_json ? "output_json" : "output_pydantic";
    const output = await compileShape(task[key], [...at, key], loading);
    const { name, description, context, expected_output: expectedOutput } = task;
    tasks.push({ description, expectedOutput, agent, ...given({ name, context, output }) });
  }
  return tasks;
}

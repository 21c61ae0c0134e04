import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { AgentOptions } from "../../../agents/agent-options.js";
import { type CrewTask, runCrew } from "../../../agents/crew.js";
import { ownModelsOf, withOwnModels } from "../../../agents/own-models.js";
import { isMapping, type Mapping } from "../../../base/options.js";
import { didYouMean } from "../../../base/suggest.js";
import type { Path } from "../../../documents/document.js";
import { checkShape } from "../../../documents/shape.js";
import type { Scope } from "../../../expressions/expression.js";
import { given, name as nameSchema, toOptions } from "../../files/fields.js";
import type { Action } from "../schema/action.js";
import { type CrewData, crewAgentSchema, crewSchema } from "../schema/agent.js";
import type { ActionFunction, StepCompiler } from "../step-compiler.js";
import { compileAgent, compileOutputSchema } from "./agent.js";
import type { Factory } from "./tools.js";

const EXTENSIONS = [".jsonc", ".json", ".yaml", ".yml"];
const namedAgentSchema = crewAgentSchema.extend({ name: nameSchema.optional() });

export async function compileCrewAction(
  action: Action<"crew">,
  path: Path,
  compiler: StepCompiler,
): Promise<ActionFunction | undefined> {
  const overrides = compiler.template([...path, "inputs"], action.inputs ?? {});
  if (!action.with === !action.from_declaration) {
    return compiler.loader.report(path, 'A crew needs either "with" or "from_declaration".');
  }
  const own = action.with
    ? compiler
    : await compilerForFile(action.from_declaration ?? "", [...path, "from_declaration"], compiler);
  if (!own) return undefined;
  const base = action.with ? [...path, "with"] : [];
  const crew = action.with ?? checkShape(crewSchema, own.loader.document, [], own.loader.options.problems).value;
  if (!crew) return undefined;

  const kept = Object.entries(crew.inputs ?? {}).filter(([key]) => !Object.hasOwn(action.inputs ?? {}, key));
  const inputs = own.template([...base, "inputs"], Object.fromEntries(kept));
  const factories = await compileAgents(crew.agents, [...base, "agents"], own);
  const tasks = await compileTasks(crew.tasks, [...factories.keys()], [...base, "tasks"], own);
  const reviews = crew.tasks.map(({ human_input: review }, index) => {
    const options = isMapping(review) ? own.options([...base, "tasks", index, "human_input"], review) : undefined;
    return (scope: Scope): CrewTask["humanInput"] => (options ? toOptions(options(scope)) : review === true);
  });
  const run: ActionFunction = async (context) => {
    const agents: [string, AgentOptions][] = [];
    for (const [name, make] of factories) agents.push([name, (await make?.(context)) ?? {}]);
    const scope = await own.scope(context);
    const values: Mapping = { ...inputs(scope), ...overrides(await compiler.scope(context)) };
    const reviewed = tasks.map((task, index) => ({ ...task, ...given({ humanInput: reviews[index]?.(scope) }) }));
    return runCrew(context, { agents: Object.fromEntries(agents), tasks: reviewed }, values);
  };
  return withOwnModels(run, [...factories.values()].flatMap(ownModelsOf));
}

/** A compiler for the crew or agent file that `name` stands for, as a file, a folder or a name without extension. */
async function compilerForFile(name: string, path: Path, compiler: StepCompiler): Promise<StepCompiler | undefined> {
  const { loader } = compiler;
  const stem = resolve(loader.folder, name);
  const inside = relative(loader.folder, stem);
  if (inside.split(sep)[0] === ".." || isAbsolute(inside))
    return loader.report(path, "It must be within the flow's folder.");
  const { files } = loader.options;
  const candidates = [stem, ...EXTENSIONS.flatMap((extension) => [join(stem, `crew${extension}`), stem + extension])];
  const file = candidates.find((candidate) => files.exists(candidate));
  if (!file) return loader.report(path, `There is no ${inside}, ${inside}.jsonc or ${join(inside, "crew.jsonc")}.`);
  return loader.attempt(path, async () => compiler.within(files.read(file)));
}

async function compileAgents(
  written: CrewData["agents"],
  path: Path,
  compiler: StepCompiler,
): Promise<Map<string, Factory<AgentOptions> | undefined>> {
  const factories = new Map<string, Factory<AgentOptions> | undefined>();
  if (isMapping(written)) {
    for (const [name, agent] of Object.entries(written))
      factories.set(name, await compileAgent(agent, [...path, name], compiler));
    return factories;
  }
  const { loader } = compiler;
  for (const [index, entry] of written.entries()) {
    const at = [...path, index];
    if (typeof entry === "string") {
      const own = await compilerForFile(join(dirname(loader.document.file), "agents", entry), at, compiler);
      factories.set(entry, own && (await compileListedAgent([], own)));
    } else if (typeof entry.name === "string") factories.set(entry.name, await compileListedAgent(at, compiler));
    else {
      const [name, ...others] = Object.keys(entry);
      if (name === undefined || others.length > 0) loader.report(at, '"name" is missing.');
      else factories.set(name, await compileListedAgent([...at, name], compiler));
    }
  }
  return factories;
}

async function compileListedAgent(path: Path, compiler: StepCompiler): Promise<Factory<AgentOptions> | undefined> {
  const { document, options } = compiler.loader;
  const { value } = checkShape(namedAgentSchema, document, path, options.problems);
  return value && compileAgent(value, path, compiler);
}

async function compileTasks(
  written: CrewData["tasks"],
  agents: string[],
  path: Path,
  compiler: StepCompiler,
): Promise<CrewTask[]> {
  const { loader } = compiler;
  const tasks: CrewTask[] = [];
  for (const [index, task] of written.entries()) {
    const at = [...path, index];
    const agent = task.agent ?? (agents.length === 1 ? agents[0] : undefined) ?? "";
    if (!agents.includes(agent)) {
      loader.report(
        [...at, "agent"],
        `Name one of the crew's agents: ${agents.join(", ")}.${didYouMean(agent, agents)}`,
      );
    }
    const earlier = tasks.flatMap(({ name }) => name ?? []);
    for (const name of (task.context ?? []).filter((each) => !earlier.includes(each))) {
      loader.report([...at, "context"], `No earlier task is named "${name}".${didYouMean(name, earlier)}`);
    }
    if (task.name && earlier.includes(task.name))
      loader.report([...at, "name"], "Two tasks have this name. Rename one.");
    const key = task.output_json ? "output_json" : "output_pydantic";
    const output = await compileOutputSchema(task[key], [...at, key], loader);
    const { name, description, context, expected_output: expectedOutput } = task;
    tasks.push({ description, expectedOutput, agent, ...given({ name, context, output }) });
  }
  return tasks;
}

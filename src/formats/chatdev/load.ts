import { basename, dirname, extname, resolve } from "node:path";
import type { Program } from "../../runs/program.js";
import { lackOf } from "../../tools/catalogue.js";
import { builtInsFor, findFunctions, SAVE_AND_RUN, type WorkflowFunctions } from "./functions.js";
import { KeyedQueue } from "./keyed-queue.js";
import { toProgram } from "./program.js";
import { readWorkflow, type WorkflowOptions } from "./workflow/read-workflow.js";

export interface ChatDevOptions extends WorkflowOptions {
  allowCode: boolean;
  functions?: WorkflowFunctions | undefined;
}

/** Throws one error that lists all that is wrong or missing, so that nothing runs until everything can. */
export async function loadChatDev(file: string, options: ChatDevOptions): Promise<Program> {
  const folder = dirname(resolve(file));
  const { graph, requirements, environment } = readWorkflow(file, options);
  const functions = await findFunctions(requirements, options.functions ?? {}, folder);
  const processors = requirements.processors.filter(({ name }) => name === SAVE_AND_RUN);
  const code = [...requirements.code, ...processors.map((reference) => ({ ...reference, name: `"${SAVE_AND_RUN}"` }))];
  // Each name is reported once, at its first use.
  const uses = requirements.tools
    .flat()
    .filter((use, at, all) => all.findIndex(({ name }) => name === use.name) === at);
  for (const use of uses) {
    const tools = builtInsFor(use.name, functions);
    if (tools.some(({ runsCode }) => runsCode)) code.push({ ...use, name: `The tool "${use.name}"` });
    const lacks = tools.flatMap((tool) => lackOf({ ...tool, name: use.name }, (name) => environment.get(name)) ?? []);
    for (const lack of new Set(lacks)) use.fields.warn(use.key, lack);
  }
  for (const { fields, key, name } of options.allowCode ? [] : code) {
    const message = `${name} runs code on this machine, so the workflow needs --allow-code.`;
    if (options.checkOnly) fields.warn(key, message);
    else fields.error(key, message);
  }
  options.problems.throwIfAny();
  const usesWorkspace = code.length + uses.length + functions.tools.size + functions.processors.size > 0;
  // Copied workflows often share a `graph.id`, so ChatDev too goes by the name of the file.
  const name = basename(file, extname(file));
  const workflow = { graph, folder, functions, environment, workspaces: new KeyedQueue(), usesWorkspace };
  return { ...toProgram(name, workflow), runsCode: code.length > 0 };
}

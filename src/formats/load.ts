import { HandraiseError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { type Flow, flowFrom } from "../flows/flow.js";
import type { FlowSource, Program } from "../runs/program.js";
import type { LoadOptions } from "./load-options.js";

// The parsers are heavy, and every hub imports this file, so each function loads them when it is called.

/** The flows of a file, or of all the flow files in a folder. */
export async function loadFlows(path: string, options: LoadOptions = {}): Promise<Flow[]> {
  const programs = await (await import("./load-folder.js")).loadPath(path, options);
  return programs.map((program) => flowFrom(program));
}

/** One flow. `name` picks among those that a module exports. */
export async function loadFlow(
  file: string,
  { name, ...options }: LoadOptions & { name?: string } = {},
): Promise<Flow> {
  const flows = await (await import("./load-file.js")).loadFile(file, options);
  const names = flows.map((flow) => flow.name);
  // A module may export child flows beside the one that runs them.
  const tops = flows.filter(
    (flow) => !flows.some(({ children }) => children?.some((child) => child.name === flow.name)),
  );
  const chosen = name === undefined ? tops.length === 1 && tops[0] : flows[names.indexOf(name)];
  if (chosen) return flowFrom(chosen);
  const advice = name === undefined ? " Choose one by name (--flow NAME)." : didYouMean(name, names);
  const problem = name === undefined ? "has several flows" : `has no flow named "${name}". It has`;
  throw new HandraiseError("invalid_flow", `${file} ${problem}: ${names.join(", ")}.${advice}`);
}

/** The flows of a run, as they were when it started. */
export async function restoreFlows(source: FlowSource, options: LoadOptions = {}): Promise<Program[]> {
  return (await import("./load-file.js")).loadFile(
    source.path,
    { ...options, allowCode: source.allowCode },
    source.snapshot,
  );
}

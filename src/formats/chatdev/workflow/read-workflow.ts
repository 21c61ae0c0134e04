import { basename, dirname, resolve } from "node:path";
import { isHandraiseError } from "../../../base/errors.js";
import { isMapping, type Mapping } from "../../../base/options.js";
import type { Document } from "../../../documents/document.js";
import { displayPath, type Problems } from "../../../documents/problems.js";
import type { FlowFiles } from "../../files/flow-files.js";
import { Fields } from "./fields.js";
import type { Graph } from "./model.js";
import type { Requirements } from "./read-context.js";
import { readGraph } from "./read-graph.js";
import { Environment, Variables } from "./variables.js";

/** Where a ChatDev project keeps its workflows. */
const WORKFLOW_FOLDER = "yaml_instance";
/** Files that each include the next twice would otherwise take exponential time to read. */
const MOST_SUBGRAPH_FILES = 1000;

export interface WorkflowOptions {
  files: FlowFiles;
  problems: Problems;
  /** The workflow will not run, so a problem that only matters to a run, such as an unset variable, is a warning. */
  checkOnly: boolean;
  env: Readonly<Record<string, string | undefined>>;
  /** Variables that override every file's own. */
  vars?: Mapping | undefined;
}

export interface Workflow {
  graph: Graph;
  requirements: Requirements;
  environment: Environment;
}

/** Reads a workflow and its subgraph files, and adds whatever is wrong with them to `problems`. */
export function readWorkflow(file: string, options: WorkflowOptions): Workflow {
  const { files, problems } = options;
  const folder = dirname(resolve(file));
  const project = projectFolder(folder);
  const environment = new Environment(options.env, [...new Set([folder, project ?? folder, process.cwd()])]);
  const requirements: Requirements = { conditions: [], processors: [], tools: [], code: [] };
  const unset = new Set<string>();
  let included = 0;

  function readFile(document: Document, outer: Environment | Variables, parents: string[], depth: number): Graph {
    const root = new Fields(isMapping(document.value) ? document.value : {}, [], document, problems);
    const variables = new Variables(options.vars ?? {}, root.child("vars").values, outer, {
      error: (path, message) => root.error(path, message),
      unset(name, path, message) {
        // Reported once, however many nodes use the variable.
        if (!unset.has(name)) root[options.checkOnly ? "warn" : "error"](path, message);
        unset.add(name);
      },
    });
    // A subgraph file may be the bare graph.
    const written = root.has("graph") || depth === 0 ? root.child("graph") : root;
    const graph = new Fields(variables.fill(written.values, written.path) as Mapping, written.path, document, problems);
    const chain = [...parents, document.file];

    function subgraphFile(config: Fields, subgraphDepth: number): Graph | undefined {
      const path = config.requiredText("path");
      if (path === "") return undefined;
      const candidates = placesOf(path, dirname(document.file), folder, project);
      const found = candidates.find((candidate) => files.exists(candidate));
      if (found === undefined) {
        return config.error("path", `There is no such file. Tried: ${candidates.map(displayPath).join(", ")}.`);
      }
      if (chain.includes(found)) {
        return config.error("path", `A subgraph includes itself: ${[...chain, found].map(displayPath).join(" -> ")}.`);
      }
      if (++included > MOST_SUBGRAPH_FILES) {
        return config.error("path", `The workflow is over the limit of ${MOST_SUBGRAPH_FILES} subgraph files.`);
      }
      try {
        return readFile(files.read(found, { duplicateKeys: "last" }), variables, chain, subgraphDepth);
      } catch (error) {
        if (!isHandraiseError(error, "invalid_flow")) throw error;
        return config.error("path", error.message);
      }
    }
    return readGraph(graph, { requirements, folder, project, depth, subgraphFile });
  }

  return {
    graph: readFile(files.read(file, { duplicateKeys: "last" }), environment, [], 0),
    requirements,
    environment,
  };
}

function projectFolder(folder: string): string | undefined {
  for (let at = folder; at !== dirname(at); at = dirname(at)) {
    if (basename(at) === WORKFLOW_FOLDER) return dirname(at);
  }
  return undefined;
}

/** ChatDev's order. Outside a ChatDev project, the workflow's own folder stands for `yaml_instance`. */
function placesOf(path: string, parentFolder: string, folder: string, project: string | undefined): string[] {
  const portable = path.replaceAll("\\", "/");
  const places = project
    ? [resolve(project, WORKFLOW_FOLDER, portable), resolve(parentFolder, portable), resolve(project, portable)]
    : [resolve(parentFolder, portable), resolve(folder, portable.replace(new RegExp(`^${WORKFLOW_FOLDER}/`), ""))];
  return [...new Set(places)];
}

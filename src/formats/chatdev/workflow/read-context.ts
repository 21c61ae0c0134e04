import type { Path } from "../../../documents/document.js";
import type { Fields } from "./fields.js";
import type { Graph } from "./model.js";

/** A place in a workflow that names something from outside it. */
export interface NameReference {
  fields: Fields;
  key: string | Path;
  name: string;
}

/**
 * What the user must supply or allow for a workflow to run, gathered from all its files before any of it is looked for.
 */
export interface Requirements {
  conditions: NameReference[];
  processors: NameReference[];
  /** One list for each agent, whose tools must not share a name. */
  tools: (NameReference & { prefix: string | undefined })[][];
  /** What only runs with `--allow-code`. The name says what it is. */
  code: NameReference[];
}

/** What the readers of one file share. */
export interface ReadContext {
  requirements: Requirements;
  /** The folder of the workflow that was named on the command line. */
  folder: string;
  /** The ChatDev project that the workflow is in, if any: the folder that holds `yaml_instance`. */
  project: string | undefined;
  /** How many subgraphs deep this graph is. */
  depth: number;
  /** Reads the subgraph file that `config.path` names, or reports why it cannot. */
  subgraphFile(config: Fields, depth: number): Graph | undefined;
}

import type { Path } from "../../../documents/document.js";
import type { Fields } from "./fields.js";
import type { Graph } from "./model.js";

/** A place in a workflow that names something from outside it. */
export interface Mention {
  fields: Fields;
  key: string | Path;
  name: string;
}

/** What a workflow needs from its user, gathered from all its files before any of it is looked for. */
export interface Needs {
  conditions: Mention[];
  processors: Mention[];
  /** One list for each agent, whose tools must not share a name. */
  tools: (Mention & { prefix: string | undefined })[][];
  /** What only runs with `--allow-code`. The name says what it is. */
  code: Mention[];
}

/** What the readers of one file share. */
export interface Reading {
  needs: Needs;
  /** The folder of the workflow that was named on the command line. */
  folder: string;
  /** How many subgraphs deep this graph is. */
  depth: number;
  /** Reads the subgraph file that `config.path` names, or reports why it cannot. */
  subgraphFile(config: Fields, depth: number): Graph | undefined;
}

import type { Message } from "../message.js";

/** What the scheduler asks of one step. */
export interface Task {
  /** Matches the result to the call that waits for it. */
  ticket: number;
  /** The subgraph nodes that lead to the node, then the node. */
  path: number[];
  /** Tells apart the copies of a subgraph, each of which has its own workspace. 0 for the workflow itself. */
  copy: number;
  /**
   * `fire` runs the node and tries its edges. A dynamic node is instead run by several `call` tasks, and a subgraph by
   * its own nodes; then a `route` task takes their outputs as its inputs and only tries the edges.
   */
  mode: "fire" | "call" | "route";
  inputs: Message[];
  /** How often the node has run, this time included. */
  count: number;
  timer?: Timer;
  /** For an agent, the items of its stores that are kept with the run. */
  memory?: Record<number, MemoryItem[]>;
}

export interface TaskResult {
  /** Absent from a `route` task's result: the scheduler has them already. */
  outputs?: Message[];
  /** The edges whose conditions held, in the order in which they apply. */
  crossings?: EdgeTraversal[];
  /** What an agent that used tools said, turn by turn. */
  turns?: string[];
  timer?: Timer;
  remembered?: { store: number; item: MemoryItem }[];
}

export interface EdgeTraversal {
  output: number;
  edge: number;
  /** What the edge's processor put in place of the message. Null if it dropped it. */
  text?: string | null;
}

export interface Timer {
  since: number;
  emitted: boolean;
}

export interface MemoryItem {
  text: string;
  at: number;
}

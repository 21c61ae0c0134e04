import type { Message } from "../message.js";
import type { MemoryItem, Timer } from "./task.js";

/** Where a run stands. It is plain JSON, and holds only what a later step can still need. */
export interface SchedulerState {
  /** The last number given to a task (its `ticket`) or to a copy of a subgraph. */
  tickets: number;
  root: GraphRun;
}

/** One run through the workflow, or through one copy of a subgraph. */
export interface GraphRun {
  /** 0 for the workflow itself. */
  copy: number;
  nodes: Record<number, NodeState>;
  /** Edges that have triggered their target, which has not fired since. */
  flaggedEdges: number[];
  /** Start nodes that have not fired yet. */
  flaggedStarts: number[];
  memory: Record<number, MemoryItem[]>;
  scope: LayerWalk;
}

export interface NodeState {
  queue: Queued[];
  count: number;
  timer?: Timer;
  /** Kept only for a node in the graph's `finals`. */
  outputs?: Message[];
}

/** `taken` marks what the node's current firing sees, as against what has arrived since. */
export type Queued = Message & { taken?: true };

/** A walk through layers: those of a whole graph, or of one pass of a cycle. */
export interface LayerWalk {
  cycle?: { members: number[]; entry: number; pass: number };
  /** The layer that starts when `active` is empty. */
  nextLayer: number;
  active: (Firing | LayerWalk)[];
}

/** One execution of a node: one call if it is plain, a round of calls for a map, and several rounds for a tree. */
export interface Firing {
  node: number;
  /** Inputs that every call of this round gets before its own. */
  shared: Message[];
  waiting: Message[][];
  running: Call[];
  /** The outputs of this round's calls, in the order of the calls. */
  results: Message[][];
  /** For a round of a tree, how many messages it began with. */
  reducing?: number;
  /** The ticket of the task that is trying the edges. */
  routing?: number;
}

export type Call = { slot: number } & ({ ticket: number } | { subgraph: GraphRun });

/** The state as it is stored: a text that several queues hold is written once. */
export interface Cursor {
  texts: string[];
  progress: unknown;
}

export function pack(progress: SchedulerState): Cursor {
  const places = new Map<string, number>();
  const placeOf = (text: unknown): number => {
    if (!places.has(text as string)) places.set(text as string, places.size);
    return places.get(text as string) as number;
  };
  return { progress: withTexts(progress, placeOf), texts: [...places.keys()] };
}

/** Gives a deep copy, which the scheduler is free to change. */
export function unpack({ texts, progress }: Cursor): SchedulerState {
  return withTexts(progress, (place) => texts[place as number]) as SchedulerState;
}

function withTexts(value: unknown, change: (text: unknown) => unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withTexts(item, change));
  const copy: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(value)) {
    if (item !== undefined) copy[key] = key === "text" ? change(item) : withTexts(item, change);
  }
  return copy;
}

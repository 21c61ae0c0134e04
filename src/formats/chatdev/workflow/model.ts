import type { McpServerOptions } from "../../../agents/mcp-options.js";
import type { Approval } from "../../../agents/tools.js";
import type { Pattern } from "../../../expressions/python-pattern.js";
import type { ModelSettings } from "../../../models/types.js";
import type { QuestionOptions } from "../../../questions/types.js";

/** A workflow or subgraph, checked and with its variables filled in. Nodes, edges and stores go by their index. */
export interface Graph {
  description: string | undefined;
  /** Tells a person what to give as the task. */
  instruction: string | undefined;
  nodes: Node[];
  edges: Edge[];
  stores: MemoryStore[];
  start: number[];
  /** The nodes whose output may be the graph's, in order of preference. With voting, the voters. */
  finals: number[];
  voting: boolean;
}

export interface Node {
  id: string;
  contextWindow: number;
  kind: NodeKind;
  incoming: number[];
  outgoing: number[];
  /** From its dynamic edges, which all agree. */
  dynamic?: Dynamic;
}

export type NodeKind =
  | AgentNode
  | HumanNode
  | PythonNode
  | LoopTimer
  | { type: "passthrough"; onlyLast: boolean }
  | { type: "literal"; content: string; role: "user" | "assistant" }
  | { type: "loop_counter"; limit: number; resets: boolean; message: string }
  | { type: "subgraph"; graph: Graph };

export interface AgentNode {
  type: "agent";
  role: string | undefined;
  /** Undefined where the file names no model, so that the hub's is used. */
  model: ModelSettings | undefined;
  asPrompt: boolean;
  reflection: string | undefined;
  toolRounds: number;
  tooling: Tooling[];
  memories: MemoryUse[];
  skills: Skill[];
}

export interface Skill {
  name: string;
  description: string;
  folder: string;
  /** While the skill is active, no other tool runs. Empty for no limit. */
  allowedTools: string[];
}

export interface ToolUse {
  /** As written, so it may be `MODULE:All`. */
  name: string;
  approval: Approval | undefined;
}

export type Tooling =
  { type: "function"; tools: ToolUse[]; prefix: string | undefined } | { type: "mcp"; server: McpServerOptions };

export interface HumanNode {
  type: "human";
  description: string;
  /** All of the question but its message and content. */
  options: Partial<QuestionOptions>;
}

export interface PythonNode {
  type: "python";
  interpreter: string | undefined;
  args: string[];
  timeoutSeconds: number;
  encoding: string;
}

export interface LoopTimer {
  type: "loop_timer";
  milliseconds: number;
  resets: boolean;
  passthrough: boolean;
  message: string;
}

export interface Edge {
  from: number;
  to: number;
  condition: Condition;
  trigger: boolean;
  carryData: boolean;
  keepMessage: boolean;
  clearContext: boolean;
  clearKeptContext: boolean;
  processor: Processor | undefined;
  dynamic: Dynamic | undefined;
}

export type Condition = Keywords | { type: "function"; name: string };

export interface Keywords {
  type: "keyword";
  any: string[];
  none: string[];
  patterns: Pattern[];
  caseSensitive: boolean;
}

export type Processor = Extraction | { type: "function"; name: string };

export interface Extraction {
  type: "regex_extract";
  pattern: Pattern;
  /** Undefined for a group that the pattern lacks, which never matches. */
  group: number | undefined;
  multiple: boolean;
  template: string | undefined;
  onNoMatch: "pass" | "default" | "drop";
  defaultValue: string;
}

export interface Dynamic {
  type: "map" | "tree";
  split: Split;
  maxParallel: number;
  /** 1 for a map. */
  groupSize: number;
}

export type Split =
  | { type: "message" }
  | { type: "regex"; pattern: Pattern; group: number; onNoMatch: "pass" | "empty" }
  | { type: "json_path"; path: string[] };

export interface MemoryStore {
  name: string;
  type: "blackboard" | "simple" | "file" | "mem0";
  maxItems: number;
  /** Where it outlives the run. Without a file, it is kept with the run. */
  file: string | undefined;
  embedding: ModelSettings | undefined;
  /** What a `file` memory searches. */
  sources?: FileSource[];
  mem0?: Mem0Settings;
}

export interface FileSource {
  /** A file or a folder. */
  path: string;
  /** Endings in lower case. Empty for all. */
  types: string[];
  recursive: boolean;
}

export interface Mem0Settings {
  apiKey: string;
  orgId: string | undefined;
  projectId: string | undefined;
  userId: string | undefined;
  agentId: string | undefined;
}

export interface MemoryUse {
  store: number;
  /** Empty for every stage. */
  stages: string[];
  topK: number;
  threshold: number;
  read: boolean;
  write: boolean;
}

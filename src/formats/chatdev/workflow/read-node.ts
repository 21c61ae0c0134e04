import { HOUR_MS } from "../../../base/duration.js";
import type { Fields } from "./fields.js";
import type { Graph, LoopTimer, NodeKind, PythonNode } from "./model.js";
import { readAgent } from "./read-agent.js";
import type { ReadContext } from "./read-context.js";

const TYPES = ["agent", "human", "passthrough", "literal", "loop_counter", "loop_timer", "subgraph", "python"] as const;
const UNIT_MILLISECONDS = { seconds: 1_000, minutes: 60_000, hours: HOUR_MS };
/** Stands in for a node that was refused, so that the rest of the graph is still checked. */
const UNREADABLE: NodeKind = { type: "passthrough", onlyLast: true };

export function readNodeKind(
  node: Fields,
  stores: readonly string[],
  context: ReadContext,
  readSubgraph: (config: Fields) => Graph | undefined,
): NodeKind {
  const type = node.requiredChoice("type", TYPES);
  if (type === undefined) return UNREADABLE;
  const config = node.config();
  switch (type) {
    case "agent":
      return readAgent(config, stores, context);
    case "human":
      return { type, description: config.text("description") ?? "", options: {} };
    case "passthrough":
      return { type, onlyLast: config.flag("only_last_message", true) };
    case "literal": {
      const role = config.choice("role", ["user", "assistant"]) ?? "user";
      return { type, content: config.requiredText("content"), role };
    }
    case "loop_counter": {
      const limit = config.number("max_iterations", { whole: true, least: 1 }) ?? 10;
      const message = config.text("message") ?? `Loop limit reached (${limit})`;
      return { type, limit, resets: config.flag("reset_on_emit", true), message };
    }
    case "loop_timer":
      return readTimer(config);
    case "subgraph": {
      const graph = readSubgraph(config);
      return graph ? { type, graph } : UNREADABLE;
    }
    case "python":
      context.requirements.code.push({ fields: node, key: "type", name: "A python node" });
      return readPython(config);
  }
}

function readTimer(config: Fields): LoopTimer {
  const duration = config.number("max_duration", { above: 0 }) ?? 60;
  const unit = config.choice("duration_unit", ["seconds", "minutes", "hours"]) ?? "seconds";
  // ChatDev prints the duration as a Python float.
  const printed = Number.isInteger(duration) ? duration.toFixed(1) : duration;
  return {
    type: "loop_timer",
    milliseconds: duration * UNIT_MILLISECONDS[unit],
    resets: config.flag("reset_on_emit", true),
    passthrough: config.flag("passthrough", false),
    message: config.text("message") ?? `Time limit reached (${printed} ${unit})`,
  };
}

function readPython(config: Fields): PythonNode {
  if (Object.keys(config.child("env").values).length > 0) config.warn("env", "As in ChatDev, this has no effect.");
  const encoding = (config.text("encoding") ?? "utf-8").replace(/^latin[-_]1$/i, "latin1").replace(/^utf_/i, "utf-");
  try {
    new TextDecoder(encoding);
  } catch {
    config.error("encoding", `Unknown encoding "${encoding}". Use one such as utf-8, gbk or latin1.`);
  }
  return {
    type: "python",
    interpreter: config.text("interpreter"),
    args: config.texts("args"),
    timeoutSeconds: config.number("timeout_seconds", { above: 0 }) ?? 60,
    encoding,
  };
}

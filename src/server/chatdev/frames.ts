import { posix } from "node:path";
import { isoTime } from "../../base/clock.js";
import { decodeValue, toText } from "../../base/values.js";
import type { Artifact } from "../../formats/chatdev/artifacts.js";
import { toPromptRequest } from "../../formats/chatdev/banner.js";
import { type Message, textOf } from "../../formats/chatdev/message.js";
import type { Session } from "../../formats/chatdev/session-table.js";
import type { HubParts } from "../../hub/parts.js";
import type { Question } from "../../questions/types.js";
import { loadCompleted } from "../../runs/journal.js";
import { loadRun } from "../../runs/run-table.js";
import type { Run } from "../../runs/types.js";
import type { Reader } from "../../store/contract.js";

// The `data` of each frame that the server sends, under ChatDev's names.

type Data = Record<string, unknown>;

export interface NodeEnd {
  seq: number;
  at: number;
  node: string;
  outputs: Message[];
}

const STATUSES = {
  running: "running",
  waiting: "running",
  completed: "completed",
  failed: "error",
  cancelled: "cancelled",
} as const;

/** The nodes that have finished since the journal's entry `after`. A step that only tried edges has no outputs. */
export async function nodeEnds(reader: Reader, runId: string, after: number): Promise<NodeEnd[]> {
  const rows = await loadCompleted(reader, runId, after);
  return rows.flatMap(({ seq, at, step, data }) => {
    const outputs = decodeValue<{ outputs?: Message[] } | null>(data ?? "null")?.outputs;
    return Array.isArray(outputs) ? [{ seq, at, node: step ?? "", outputs }] : [];
  });
}

export function logData(at: number, node: string | null, event: string, message: string, details: Data = {}): Data {
  return {
    timestamp: isoTime(at),
    level: "INFO",
    node_id: node,
    event_type: event,
    message,
    details,
    execution_path: node === null ? [] : [node],
    duration: null,
  };
}

export function nodeEndData({ at, node, outputs }: NodeEnd): Data {
  return logData(at, node, "NODE_END", `Node ${node} finished`, { output: outputs.map(textOf).join("\n\n") });
}

export function artifactData(artifact: Artifact): Data {
  return {
    event_id: String(artifact.seq),
    sequence: artifact.seq,
    node_id: artifact.step,
    attachment_id: artifact.id,
    file_name: posix.basename(artifact.path),
    relative_path: artifact.path,
    mime_type: artifact.mediaType,
    size: artifact.size,
    sha256: artifact.sha256,
    created_at: Date.parse(artifact.at) / 1000,
    change_type: artifact.change,
  };
}

export function promptData(question: Question): Data {
  const { nodeId, task, inputs = "" } = toPromptRequest(question);
  return {
    node_id: nodeId,
    input: inputs,
    task_description: task,
    question_id: question.id,
    outcomes: question.outcomes,
  };
}

export function statusData(session: Session, run: Run | undefined): Data {
  const [question] = run?.questions ?? [];
  return {
    session_id: session.id,
    yaml_file: session.yaml_file,
    status: !run ? "idle" : question ? "waiting_for_input" : STATUSES[run.status],
    created_at: session.created_at / 1000,
    updated_at: (run ? Date.parse(run.updatedAt) : session.created_at) / 1000,
    current_node_id: question?.step ?? run?.steps[0]?.step ?? null,
    waiting_for_input: question !== undefined,
    error_message: run?.error?.message ?? null,
    run_id: session.run_id,
  };
}

export async function completedData(
  { foundation, programs }: HubParts,
  run: Run,
  ends: readonly NodeEnd[],
): Promise<Data> {
  const program = await programs.forRun(await loadRun(foundation.store, run.id)).catch(() => undefined);
  const { nodes, edges } = program?.graph() ?? { nodes: [], edges: [] };
  const results = nodes.map(({ id, description }) => ({
    node_id: id,
    node_type: description,
    predecessors_num: edges.filter(({ to }) => to === id).length,
    successors_num: edges.filter(({ from }) => from === id).length,
    results: ends.flatMap(({ node, outputs }) => (node === id ? outputs.map(messageData) : [])),
  }));
  const usage = { input_tokens: 0, output_tokens: 0, total_tokens: 0 };
  for await (const { data } of foundation.audit.all({ runId: run.id, type: "model.used" })) {
    usage.input_tokens += Number(data.inputTokens ?? 0);
    usage.output_tokens += Number(data.outputTokens ?? 0);
  }
  usage.total_tokens = usage.input_tokens + usage.output_tokens;
  return {
    summary: `${nodes.length} nodes, ${ends.length} executions.`,
    token_usage: { total_usage: usage },
    results: {
      graph_summary: { total_nodes: nodes.length, total_edges: edges.length },
      ...Object.fromEntries(results.map((result) => [`node_${result.node_id}`, result])),
    },
    output: toText(run.output ?? ""),
    run_id: run.id,
  };
}

function messageData(message: Message): Data {
  const payload = { role: message.role, content: textOf(message), metadata: { source: message.source } };
  return { type: "message", payload };
}

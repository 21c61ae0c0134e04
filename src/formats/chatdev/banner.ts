import { toText } from "../../base/values.js";
import { newsOn } from "../../questions/briefing.js";
import { remarkText } from "../../questions/remark-text.js";
import type { Question } from "../../questions/types.js";

/** What ChatDev hands to whoever puts a prompt to a person. */
export interface PromptRequest {
  nodeId: string;
  /** The node's description, which may be empty, and under it what has been said about the question. */
  task: string;
  /** The rendered inputs, if there are any. */
  inputs?: string;
  metadata: Record<string, unknown>;
}

export function toPromptRequest(question: Question): PromptRequest {
  const { step, message, content, metadata, runId } = question;
  const task = [message, ...newsOn(question, { since: 0 }).map(remarkText)].join("\n");
  const inputs = content == null ? {} : { inputs: toText(content) };
  const session = runId === null ? {} : { session_id: runId };
  return { nodeId: step ?? "", task, ...inputs, metadata: { ...session, ...metadata } };
}

/** ChatDev's command-line prompt to the letter, for scripts that wait for it. Undefined for any other question. */
export function bannerFor(question: Question): string | undefined {
  const { nodeId, task, inputs, metadata } = toPromptRequest(question);
  if (metadata.node_type !== "human" && metadata.source !== "function_tool") return undefined;
  const shown = inputs ? ["=== Node inputs ===", inputs] : [];
  const ask = [`=== Task for human (${nodeId}) ===`, task, "=== Your response: ==="];
  return `${["===== HUMAN INPUT REQUIRED =====", ...shown, ...ask].join("\n")}\n`;
}

/** What ChatDev hands to whoever puts a prompt to a person. */
export interface PromptRequest {
  nodeId: string;
  /** The node's description; empty if it has none. */
  task: string;
  /** The rendered inputs, if there are any. */
  inputs?: string;
  metadata: Record<string, unknown>;
}

/** ChatDev's command-line prompt, to the letter, for scripts that wait for it. */
export function promptBanner({ nodeId, task, inputs }: Omit<PromptRequest, "metadata">): string {
  const shown = inputs ? ["=== Node inputs ===", inputs] : [];
  const ask = [`=== Task for human (${nodeId}) ===`, task, "=== Your response: ==="];
  return `${["===== HUMAN INPUT REQUIRED =====", ...shown, ...ask].join("\n")}\n`;
}

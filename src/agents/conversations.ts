import type { StoredModel } from "../models/models.js";
import type { Message } from "../models/types.js";
import type { StoredQuestion } from "../questions/stored-question.js";
import type { Reader } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { findConversation, putConversation } from "./conversation-table.js";

/** Stands for whichever agent of a step finished last: the one whose work a gate shows. */
export const LAST_AGENT = "";

export interface Conversation {
  model: StoredModel;
  /** One entry for each message. */
  transcript: string[];
}

export function transcriptOf(messages: readonly Message[]): string[] {
  return messages.map((message) => {
    if (message.role === "tool") return `Result of ${message.name}: ${message.content}`;
    if (message.role === "system") return `Your instructions: ${message.content}`;
    if (message.role === "user") {
      const parts = typeof message.content === "string" ? [{ text: message.content }] : message.content;
      return `You were told: ${parts.map((part) => ("text" in part ? part.text : "[file]")).join("\n")}`;
    }
    const calls = (message.toolCalls ?? []).map(({ name, args }) => `You called ${name}: ${JSON.stringify(args)}`);
    return [message.content && `You wrote: ${message.content}`, ...calls].filter(Boolean).join("\n");
  });
}

export async function saveConversation(
  { store }: Foundation,
  { runId, step, agent }: { runId: string; step: string; agent: string },
  { model, transcript }: Conversation,
): Promise<void> {
  const row = { model: JSON.stringify(model), transcript: JSON.stringify(transcript) };
  await store.transaction(async (tx) => putConversation(tx, { run_id: runId, step, agent }, row));
}

/** The conversation of the agent that asked a question, or whose work it shows. */
export async function loadConversation(
  reader: Reader,
  { runId, asked }: StoredQuestion,
): Promise<Conversation | undefined> {
  if (runId === null || asked.step === undefined) return undefined;
  const named = asked.metadata?.agent;
  const row = await findConversation(reader, runId, asked.step, typeof named === "string" ? named : LAST_AGENT);
  return row && { model: JSON.parse(row.model), transcript: JSON.parse(row.transcript) };
}

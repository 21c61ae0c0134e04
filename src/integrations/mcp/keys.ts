import { randomUUID } from "node:crypto";
import type { Question, QuestionInput } from "../../questions/types.js";
import { digestOf } from "../asking.js";
import type { McpHub } from "./hub.js";

/**
 * Asks under the model's key. Without one, MCP does not tell a retry from a later like call, so a call finds only a
 * question that is still open: no earlier answer can stand for it.
 */
export async function askOnce(hub: McpHub, input: QuestionInput, key: string | undefined): Promise<Question> {
  // A model's keys are kept apart, so that it cannot put a laxer question in the place of the program's own.
  if (key !== undefined) return hub.ask({ ...input, key: `mcp:${key}` });
  const stem = `mcp-call:${digestOf(input)}:`;
  // The list may hold other callers' questions. Asking under the key gives only our own.
  for await (const found of openKeys(hub, stem)) {
    const question = await hub.ask({ ...input, key: found });
    if (question.status === "open") return question;
  }
  return hub.ask({ ...input, key: stem + randomUUID() });
}

async function* openKeys(hub: McpHub, stem: string): AsyncGenerator<string> {
  let cursor: string | undefined;
  do {
    const { items, next } = await hub.questions.list({ search: stem, order: "newest", cursor });
    for (const { key } of items) if (key?.startsWith(stem)) yield key;
    cursor = next ?? undefined;
  } while (cursor);
}

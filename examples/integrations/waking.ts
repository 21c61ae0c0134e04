import { generateText, type ModelMessage, tool } from "ai";
import { open } from "handraise";
import { runWithApprovals } from "handraise/ai-sdk";
import { scriptedModel } from "handraise/testing";
import { z } from "zod";

const hub = await open({ store: ":memory:" });
const model = scriptedModel([{ calls: [{ name: "refund", args: {} }] }, "Refunded.", "Refunded."]);
const refund = tool({ inputSchema: z.object({}), needsApproval: true, execute: () => console.log("Paid") });
const unfinished = new Map<string, ModelMessage[]>(); // Your database.

async function go(conversation: string, messages: ModelMessage[]) {
  const save = (all: ModelMessage[]) => unfinished.set(conversation, all);
  const run = await runWithApprovals(hub, { conversation, messages, tools: { refund }, wait: false, save }, (prompt) =>
    generateText({ model, ...prompt }),
  );
  if (run.status === "completed") unfinished.delete(conversation);
}

/** Call it with the question of each `question.settled` webhook. */
async function wake({ metadata }: { metadata: Record<string, unknown> }) {
  const conversation = String(metadata.conversation);
  const messages = unfinished.get(conversation);
  if (messages) await go(conversation, messages);
}

await go("ticket-7", [{ role: "user", content: "Refund me." }]);
for (const { id } of (await hub.questions.list()).items) {
  const { question } = await hub.answer(id, { by: "p1", outcome: "approved" });
  await Promise.all([wake(question), wake(question)]); // Paid, once.
}
await hub.close();

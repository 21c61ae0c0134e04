import { type AgentOutputItem, type Model, Usage } from "@openai/agents";

const turns: AgentOutputItem[] = [
  { type: "function_call", callId: "call_1", name: "refund", arguments: '{"order":"A-1042","amount":180}' },
  { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: "Refunded." }] },
];

/** Stands in for a real model, so that the example needs no key. */
export const model: Model = {
  getResponse: async () => ({ usage: new Usage(), output: turns.splice(0, 1) }),
  getStreamedResponse() {
    throw new Error("This model does not stream.");
  },
};

import { randomUUID } from "node:crypto";
import { exactJsonOr } from "../base/exact-json.js";
import { isMapping } from "../base/options.js";
import type { AssistantMessage, Message, ModelReply, ProviderData, SdkModel, UserPart } from "./types.js";

type CurrentModel = Extract<SdkModel, { specificationVersion: "v3" }>;
export type CallOptions = Parameters<CurrentModel["doGenerate"]>[0];
export type CallResult = Awaited<ReturnType<Exclude<SdkModel, { specificationVersion: "v4" }>["doGenerate"]>>;
type SdkMessage = CallOptions["prompt"][number];
type Part<Role> = Extract<SdkMessage, { role: Role }>["content"][number];

export function toPrompt(messages: readonly Message[], version: string): SdkMessage[] {
  const prompt: SdkMessage[] = [];
  for (const message of messages) {
    const next = toSdkMessage(message, version);
    const previous = prompt.at(-1);
    // Google wants the results of parallel calls in one turn.
    if (next.role === "tool" && previous?.role === "tool") previous.content.push(...next.content);
    else prompt.push(next);
  }
  return prompt;
}

function toSdkMessage(message: Message, version: string): SdkMessage {
  switch (message.role) {
    case "system":
      return { role: "system", content: message.content };
    case "user": {
      const parts = typeof message.content === "string" ? [{ text: message.content }] : message.content;
      return { role: "user", content: parts.map((part) => toUserPart(part, version)) };
    }
    case "assistant":
      return { role: "assistant", content: toAssistantParts(message) };
    case "tool": {
      const output = { type: message.isError ? "error-text" : "text", value: message.content } as const;
      const result = { type: "tool-result", toolCallId: message.callId, toolName: message.name, output } as const;
      return { role: "tool", content: [result] };
    }
  }
}

function toUserPart(part: UserPart, version: string): Part<"user"> {
  if ("text" in part) return { type: "text", text: part.text };
  const data = version === "v4" ? { type: "data", data: part.base64 } : part.base64;
  return { type: "file", data: data as string, mediaType: part.mediaType, filename: part.name };
}

function toAssistantParts({ content, toolCalls = [], reasoning = [] }: AssistantMessage): Part<"assistant">[] {
  const options = (data?: ProviderData): CallOptions["providerOptions"] => data as CallOptions["providerOptions"];
  const parts: Part<"assistant">[] = reasoning.map(({ text, providerData }) => ({
    type: "reasoning",
    text,
    providerOptions: options(providerData),
  }));
  if (content || toolCalls.length === 0) parts.push({ type: "text", text: content });
  for (const { id, name, args, providerData } of toolCalls) {
    const input = isMapping(args) ? args : {};
    // The Chat Completions library gives Gemini's signature under the provider's name, and looks for it under "google".
    const signed = Object.values(providerData ?? {}).find((data) => data?.thoughtSignature);
    const providerOptions = options(signed ? { google: signed, ...providerData } : providerData);
    parts.push({ type: "tool-call", toolCallId: id, toolName: name, input, providerOptions });
  }
  return parts;
}

export function finishReasonOf({ finishReason }: CallResult): string {
  return typeof finishReason === "string" ? finishReason : finishReason.unified;
}

export function toReply(result: CallResult): ModelReply {
  const message: AssistantMessage = { role: "assistant", content: "" };
  for (const part of result.content) {
    const metadata = "providerMetadata" in part && part.providerMetadata;
    const data = metadata ? { providerData: JSON.parse(JSON.stringify(metadata)) } : {};
    if (part.type === "text") message.content += part.text;
    if (part.type === "reasoning") message.reasoning = [...(message.reasoning ?? []), { text: part.text, ...data }];
    if (part.type === "tool-call" && !part.providerExecuted) {
      const calls = message.toolCalls ?? [];
      // Some local servers give every call the same id, or none.
      const usable = part.toolCallId && !calls.some((call) => call.id === part.toolCallId);
      const id = usable ? part.toolCallId : `call_${randomUUID().slice(0, 8)}`;
      message.toolCalls = [...calls, { id, name: part.toolName, args: parseArguments(part.input), ...data }];
    }
  }
  const files = result.content.flatMap((part) => {
    if (part.type !== "file") return [];
    const base64 = typeof part.data === "string" ? part.data : Buffer.from(part.data).toString("base64");
    return [{ base64, mediaType: part.mediaType }];
  });
  const { inputTokens, outputTokens } = result.usage;
  return {
    message,
    ...(files.length > 0 && { files }),
    truncated: finishReasonOf(result) === "length",
    usage: { calls: 1, inputTokens: tokens(inputTokens), outputTokens: tokens(outputTokens) },
  };
}

function tokens(count: number | undefined | { total: number | undefined }): number {
  return (typeof count === "object" ? count.total : count) ?? 0;
}

/** Arguments that cannot be read exactly stay text, which no tool takes. */
function parseArguments(input: string): unknown {
  return input.trim() === "" ? {} : exactJsonOr(input, input);
}

import { toText } from "../base/values.js";
import type { CallOptions } from "../models/sdk-messages.js";
import type { SdkModel } from "../models/types.js";

/** Text, a JSON value, tool calls, or an error to fail with. */
export type ScriptedReply =
  | string
  | Error
  | { json: unknown }
  | { text?: string; calls: readonly { name: string; args: Record<string, unknown> }[] };

export interface ScriptedRequest {
  messages: { role: "system" | "user" | "assistant" | "tool"; text: string }[];
  /** The text of all messages. */
  text: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** The JSON Schema asked for, if any. */
  schema: Record<string, unknown> | undefined;
}

type Responder = (request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>;

export type ScriptedModel = Extract<SdkModel, { specificationVersion: "v3" }> & {
  /** Every request so far. */
  readonly requests: readonly ScriptedRequest[];
};

/**
 * A model for tests, usable wherever a model is. A list is answered in order, and a request past its end fails.
 * A function answers every request.
 */
export function scriptedModel(script: readonly (ScriptedReply | Responder)[] | Responder): ScriptedModel {
  const requests: ScriptedRequest[] = [];
  return {
    specificationVersion: "v3",
    provider: "scripted",
    modelId: "model",
    supportedUrls: {},
    requests,
    async doGenerate(options) {
      const request = describe(options);
      const serial = requests.push(request);
      const next = typeof script === "function" ? script : script[serial - 1];
      if (next === undefined) throw new Error(`the script has ${script.length} replies, and this is request ${serial}`);
      const reply = typeof next === "function" ? await next(request) : next;
      if (reply instanceof Error) throw reply;
      const { text, calls } = spelledOut(reply);
      return {
        content: [
          ...(text ? [{ type: "text" as const, text }] : []),
          ...calls.map(({ name, args }, index) => ({
            type: "tool-call" as const,
            toolCallId: `call_${serial}_${index}`,
            toolName: name,
            input: JSON.stringify(args),
          })),
        ],
        finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop", raw: undefined },
        usage: {
          inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
          outputTokens: { total: 0, text: 0, reasoning: 0 },
        },
        warnings: [],
      };
    },
    doStream: () => Promise.reject(new Error("A scripted model does not stream.")),
  };
}

function spelledOut(reply: Exclude<ScriptedReply, Error>): Extract<ScriptedReply, { calls: unknown }> {
  if (typeof reply === "string") return { text: reply, calls: [] };
  return "json" in reply ? { text: JSON.stringify(reply.json), calls: [] } : reply;
}

function describe({ prompt, tools = [], responseFormat }: CallOptions): ScriptedRequest {
  const messages = prompt.flatMap(({ role, content }): ScriptedRequest["messages"] => {
    if (typeof content === "string") return [{ role, text: content }];
    const texts = content.flatMap((part) => {
      if (part.type === "tool-result") {
        return [part.output.type === "execution-denied" ? (part.output.reason ?? "") : toText(part.output.value)];
      }
      return part.type === "text" ? [part.text] : [];
    });
    return role === "tool" ? texts.map((text) => ({ role, text })) : [{ role, text: texts.join("\n") }];
  });
  return {
    messages,
    text: messages.map((message) => message.text).join("\n"),
    tools: tools.map((tool) => tool.name),
    schema: responseFormat?.type === "json" ? (responseFormat.schema as ScriptedRequest["schema"]) : undefined,
  };
}

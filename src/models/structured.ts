import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import { exactJsonOr, lossIn } from "../base/exact-json.js";
import type { JsonSchema } from "../base/schemas.js";
import type { Message, Model, ModelReply, Usage } from "./types.js";
import { addUsage, NO_USAGE } from "./usage.js";

export interface ValueRequest<T> {
  messages: readonly Message[];
  /** Of type object: not every provider takes another at the root. */
  schema: JsonSchema;
  /** Checks the JSON that came back, and throws what is wrong with it. */
  parse(value: unknown): T | Promise<T>;
  /** For a model that cannot write JSON: what to ask instead, and how to read it (undefined when it makes no sense). */
  plain?: { instruction: string; parse(text: string): T | undefined };
  signal?: AbortSignal;
}

/** Asks for structured output, then once more in plain text if the server refuses that or the answer does not fit. */
export async function generateValue<T>(model: Model, request: ValueRequest<T>): Promise<{ value: T; usage: Usage }> {
  const { messages, schema, signal } = request;
  let usage = NO_USAGE;
  let problem = "";
  for (const structured of [true, false]) {
    let reply: ModelReply;
    try {
      reply = await model.generate(
        structured ? { messages, schema, signal } : { messages: withInstruction(request, problem), signal },
      );
    } catch (error) {
      if (structured && mayAcceptPlainText(error)) continue;
      throw error;
    }
    usage = addUsage(usage, reply.usage);
    try {
      return { value: await readValue(reply, request, structured), usage };
    } catch (error) {
      problem = messageOf(error).replace(/\.$/, "");
    }
  }
  const message = `The model ${model.name} gave no usable answer: ${problem}. Try again, or use a more capable model.`;
  throw new HandraiseError("model_failed", message, { details: { model: model.name, usage } });
}

/** False when the key was refused, the quota is spent or nothing answered: a plain request would fail too. */
function mayAcceptPlainText(error: unknown): boolean {
  if (!isHandraiseError(error, "model_failed")) return false;
  const { status, unreachable } = error.details;
  return !unreachable && status !== 401 && status !== 403 && status !== 429;
}

function withInstruction({ messages, schema, plain }: ValueRequest<unknown>, problem: string): Message[] {
  const retry = problem && ` An earlier answer was unusable: ${problem}.`;
  const instruction =
    plain?.instruction ?? `Answer with only a JSON value that fits this JSON Schema: ${JSON.stringify(schema)}${retry}`;
  // Some chat templates refuse two user turns in a row.
  const last = messages.at(-1);
  if (last?.role !== "user" || typeof last.content !== "string") {
    return [...messages, { role: "user", content: instruction }];
  }
  return [...messages.slice(0, -1), { role: "user", content: `${last.content}\n\n${instruction}` }];
}

async function readValue<T>(reply: ModelReply, request: ValueRequest<T>, structured: boolean): Promise<T> {
  if (reply.truncated) throw new Error("it was cut off at the token limit");
  const text = withoutThinking(reply.message.content);
  const json = parseJsonAnswer(text);
  if (typeof json === "object") return request.parse(json);
  const value = structured ? undefined : request.plain?.parse(text);
  if (value === undefined) throw new Error(lossIn(text) ?? "it was not in the form asked for");
  return value;
}

/** Reasoning models behind some local servers put their thoughts before the answer. */
export function withoutThinking(text: string): string {
  return text.replace(/^\s*<think>.*?<\/think>/s, "").trim();
}

/** The JSON that is the whole answer, or its only fenced block. Undefined when there is none. */
export function parseJsonAnswer(text: string): unknown {
  const pieces = text.split("```");
  const fenced = pieces.length === 3 ? pieces[1]?.replace(/^json/i, "") : undefined;
  return exactJsonOr(text, exactJsonOr(fenced ?? ""));
}

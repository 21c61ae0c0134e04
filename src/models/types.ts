import type { EmbeddingModel, LanguageModel } from "ai";
import type { JsonSchema } from "../base/schemas.js";

export type Environment = Readonly<Record<string, string | undefined>>;

/** A model for `ai` 7, whose types this package is not built with. */
interface SdkModelV4 {
  readonly specificationVersion: "v4";
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
}

export type SdkModel = Exclude<LanguageModel, string> | SdkModelV4;
export type SdkEmbeddingModel = Exclude<EmbeddingModel, string>;

/** `"provider/name"`, a bare name, settings, or any language model of the `ai` SDK. */
export type ModelRef = string | ModelSettings | SdkModel;

/** `"local"`, `"local/ORG/NAME"`, `"openai/text-embedding-3-small"`, settings, or an `ai` SDK embedding model. */
export type EmbedderRef = string | ModelSettings | SdkEmbeddingModel;

/** Text values may hold `${VAR}` references, which are read when the model is called. */
export interface ModelSettings {
  /** `"provider/name"` or a bare name. With `provider` set, it is sent as written. */
  model: string;
  provider?: string;
  baseUrl?: string;
  apiKey?: string;
  headers?: Record<string, string>;
  temperature?: number;
  maxTokens?: number;
  topP?: number;
  seed?: number;
  stop?: string[];
  /** Further fields of the request body, sent as they are. The common ones, such as `top_k`, take each provider's form. */
  params?: Record<string, unknown>;
  /** For each attempt. Default 120. */
  timeoutSeconds?: number;
  retry?: RetrySettings;
}

export interface RetrySettings {
  /** Counts the first attempt. Default 3. */
  maxAttempts?: number;
  /** Default 0.5. */
  minWaitSeconds?: number;
  /** Default 8. A server's `Retry-After` may exceed it. */
  maxWaitSeconds?: number;
}

/** What a provider needs sent back with a turn, such as the signature of its reasoning. */
export type ProviderData = Record<string, Record<string, unknown>>;

export interface ToolCall {
  id: string;
  name: string;
  /** Parsed JSON, or the raw text where the model did not write JSON. */
  args: unknown;
  providerData?: ProviderData;
}

export interface FilePart {
  base64: string;
  mediaType: string;
  name?: string;
}

export type UserPart = { text: string } | FilePart;

export interface AssistantMessage {
  role: "assistant";
  content: string;
  toolCalls?: ToolCall[];
  reasoning?: { text: string; providerData?: ProviderData }[];
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  content: string;
  isError?: boolean;
}

/** Plain JSON, so that it can be journalled. Messages are sent in the order given, with nothing added. */
export type Message =
  { role: "system"; content: string } | { role: "user"; content: string | UserPart[] } | AssistantMessage | ToolMessage;

export interface ToolSpec {
  name: string;
  description?: string;
  parameters: JsonSchema;
}

export interface Usage {
  calls: number;
  inputTokens: number;
  outputTokens: number;
}

export interface ModelRequest {
  messages: readonly Message[];
  tools?: readonly ToolSpec[];
  /** `"none"` keeps the tools in view and forbids calling them. */
  toolChoice?: "auto" | "none";
  /** Asks for JSON of this shape. `generateValue` also checks the answer and falls back to plain text. */
  schema?: JsonSchema;
  signal?: AbortSignal;
}

export interface ModelReply {
  message: AssistantMessage;
  /** Images that the model made. */
  files?: FilePart[];
  /** The answer was cut off at the token limit. */
  truncated: boolean;
  usage: Usage;
}

export interface Model {
  /** `provider/name`, safe to store and show. */
  readonly name: string;
  /** Retries transient failures, then throws `model_failed`. */
  generate(request: ModelRequest): Promise<ModelReply>;
}

export interface Embedder {
  /** Names the vector space: vectors of different embedders are never compared. */
  readonly name: string;
  /** One vector of unit length per text, so that a dot product is the cosine. */
  embed(texts: readonly string[], signal?: AbortSignal): Promise<Float32Array[]>;
}

import { HandraiseError } from "../base/errors.js";
import type { Mapping } from "../base/options.js";
import type { Endpoint } from "./endpoint.js";
import { usesResponses } from "./request-form.js";
import type { SdkEmbeddingModel, SdkModel } from "./types.js";

interface ClientOptions {
  baseURL: string | undefined;
  apiKey: string;
  headers: Record<string, string>;
  fetch: typeof fetch;
}

export interface Sending {
  /** Changes the body that the provider's library made. */
  finish(body: Mapping): Mapping;
  timeoutSeconds: number | undefined;
}

/** How long Node's fetch waits for a response's headers, and for each part of its body. */
const FETCH_LIMIT_SECONDS = 300;

export async function loadLanguageModel(endpoint: Endpoint, sending: Sending): Promise<SdkModel> {
  const options = clientOptions(endpoint, sending);
  switch (endpoint.protocol) {
    case "openai": {
      const openai = (await import("@ai-sdk/openai")).createOpenAI(options);
      return usesResponses(endpoint) ? openai.responses(endpoint.modelId) : openai.chat(endpoint.modelId);
    }
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(options)(endpoint.modelId);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(options)(endpoint.modelId);
    case "compatible":
      return (await compatible(options)).chatModel(endpoint.modelId);
  }
}

export async function loadEmbeddingModel(endpoint: Endpoint, sending: Sending): Promise<SdkEmbeddingModel> {
  const options = clientOptions(endpoint, sending);
  switch (endpoint.protocol) {
    case "openai":
      return (await import("@ai-sdk/openai")).createOpenAI(options).embeddingModel(endpoint.modelId);
    case "anthropic":
      throw new HandraiseError("invalid_config", 'Anthropic has no embedding models. Use another provider or "local".');
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(options).embeddingModel(endpoint.modelId);
    case "compatible":
      return (await compatible(options)).embeddingModel(endpoint.modelId);
  }
}

async function compatible(
  options: ClientOptions,
): Promise<{ chatModel(id: string): SdkModel; embeddingModel(id: string): SdkEmbeddingModel }> {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const baseURL = options.baseURL ?? "";
  return createOpenAICompatible({ ...options, name: "compatible", baseURL, supportsStructuredOutputs: true });
}

function clientOptions(endpoint: Endpoint, sending: Sending): ClientOptions {
  return {
    baseURL: endpoint.baseUrl,
    // An undefined key would make the client read process.env, and not the hub's own environment.
    apiKey: endpoint.apiKey ?? "",
    headers: endpoint.headers,
    async fetch(url, init) {
      const body = typeof init?.body === "string" ? JSON.stringify(sending.finish(JSON.parse(init.body))) : init?.body;
      const isLong = (sending.timeoutSeconds ?? 0) >= FETCH_LIMIT_SECONDS;
      return fetch(url, { ...init, body, ...(isLong && { dispatcher: await patientDispatcher() }) } as RequestInit);
    },
  };
}

/** The process's own dispatcher, which may lead through a proxy, without its limits. The call's signal ends the wait. */
async function patientDispatcher(): Promise<unknown> {
  const shared = (await import("undici")).getGlobalDispatcher();
  const dispatch: typeof shared.dispatch = (options, handler) =>
    shared.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  return { dispatch };
}

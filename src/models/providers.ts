import { HandraiseError } from "../base/errors.js";
import type { Endpoint } from "./endpoint.js";
import type { SdkEmbeddingModel, SdkModel } from "./types.js";

interface ClientOptions {
  baseURL: string | undefined;
  apiKey: string;
  headers: Record<string, string>;
  fetch: typeof fetch;
}

type Params = Record<string, unknown> | undefined;

export async function loadLanguageModel(endpoint: Endpoint, params: Params): Promise<SdkModel> {
  const options = clientOptions(endpoint, params);
  switch (endpoint.protocol) {
    case "openai": {
      const openai = (await import("@ai-sdk/openai")).createOpenAI(options);
      return endpoint.baseUrl ? openai.chat(endpoint.modelId) : openai.responses(endpoint.modelId);
    }
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(options)(endpoint.modelId);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(options)(endpoint.modelId);
    case "compatible":
      return (await compatible(options)).chatModel(endpoint.modelId);
  }
}

export async function loadEmbeddingModel(endpoint: Endpoint, params: Params): Promise<SdkEmbeddingModel> {
  const options = clientOptions(endpoint, params);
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

function clientOptions(endpoint: Endpoint, params: Params): ClientOptions {
  return {
    baseURL: endpoint.baseUrl,
    // An undefined key would make the client read process.env, and not the hub's own environment.
    apiKey: endpoint.apiKey ?? "",
    headers: endpoint.headers,
    fetch: (url, init) => {
      if (!params || typeof init?.body !== "string") return fetch(url, init);
      return fetch(url, { ...init, body: JSON.stringify({ ...JSON.parse(init.body), ...params }) });
    },
  };
}

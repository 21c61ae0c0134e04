import { HandraiseError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { parseWebAddress } from "../base/web-address.js";
import type { Secrets } from "./secrets.js";
import type { ModelSettings } from "./types.js";

export interface Endpoint {
  /** `compatible` is Chat Completions at any address. */
  protocol: "openai" | "anthropic" | "google" | "compatible";
  /** Who runs the server, where that changes what it takes. Azure counts as `openai`. */
  operator?: "openai" | "local";
  modelId: string;
  baseUrl: string | undefined;
  apiKey: string | undefined;
  headers: Record<string, string>;
}

interface ProviderDefaults {
  protocol: Endpoint["protocol"];
  keyVariables: readonly string[];
  urlVariables: readonly string[];
  defaultUrl?: string;
  /** Beside a base URL, this prefix is part of the name, as in `deepseek/deepseek-chat` at a gateway. */
  isAlsoInNames?: true;
}

const OPENAI_HOST = /(^|\.)api\.openai\.com$/;
const AZURE_HOST = /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/;

const GOOGLE: ProviderDefaults = {
  protocol: "google",
  keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
  urlVariables: ["GEMINI_BASE_URL"],
};

const PROVIDERS = new Map<string, ProviderDefaults>([
  [
    "openai",
    { protocol: "openai", keyVariables: ["OPENAI_API_KEY"], urlVariables: ["OPENAI_BASE_URL", "OPENAI_API_BASE"] },
  ],
  ["anthropic", { protocol: "anthropic", keyVariables: ["ANTHROPIC_API_KEY"], urlVariables: ["ANTHROPIC_BASE_URL"] }],
  ["google", GOOGLE],
  ["gemini", GOOGLE],
  ["ollama", local("OLLAMA_BASE_URL", "http://localhost:11434/v1")],
  ["llamacpp", local("LLAMACPP_BASE_URL", "http://localhost:8080/v1")],
  ["openai-compatible", { protocol: "compatible", keyVariables: [], urlVariables: [] }],
  ["azure", hosted("AZURE", undefined, ["AZURE_ENDPOINT", "AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"])],
  ["openrouter", hosted("OPENROUTER", "https://openrouter.ai/api/v1")],
  ["deepseek", hosted("DEEPSEEK", "https://api.deepseek.com/v1")],
  ["cerebras", hosted("CEREBRAS", "https://api.cerebras.ai/v1")],
  ["dashscope", hosted("DASHSCOPE", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1")],
  ["deepinfra", hosted("DEEPINFRA", "https://api.deepinfra.com/v1/openai")],
]);

function hosted(prefix: string, defaultUrl?: string, urlVariables = [`${prefix}_BASE_URL`]): ProviderDefaults {
  return { protocol: "compatible", keyVariables: [`${prefix}_API_KEY`], urlVariables, defaultUrl, isAlsoInNames: true };
}

function local(urlVariable: string, defaultUrl: string): ProviderDefaults {
  return { protocol: "compatible", keyVariables: [], urlVariables: [urlVariable], defaultUrl };
}

/** Splits `provider/name`. Beside a base URL, an unknown prefix is part of the name, as in `meta-llama/Llama-3`. */
export function splitModelName(settings: ModelSettings): { provider: string; name: string } {
  const { model, baseUrl } = settings;
  const slash = model.indexOf("/");
  const provider = (settings.provider ?? (slash > 0 ? model.slice(0, slash) : guessProvider(settings))).toLowerCase();
  if (!PROVIDERS.has(provider) || (baseUrl && PROVIDERS.get(provider)?.isAlsoInNames)) {
    if (baseUrl) return { provider: "openai-compatible", name: model };
    const known = [...PROVIDERS.keys()];
    throw new HandraiseError(
      "invalid_config",
      `Unknown model provider "${provider}".${didYouMean(provider, known)} Use one of ${known.join(", ")}; ` +
        "for another service that speaks Chat Completions, set baseUrl.",
    );
  }
  const name = settings.provider === undefined && slash > 0 ? model.slice(slash + 1) : model;
  if (!name) throw new HandraiseError("invalid_config", `"${model}" names no model. Write "${provider}/NAME".`);
  return { provider, name };
}

function guessProvider({ model, baseUrl }: ModelSettings): string {
  if (baseUrl) return "openai";
  if (model.startsWith("claude-")) return "anthropic";
  return model.startsWith("gemini-") ? "google" : "openai";
}

/** Reads the variables. Throws `invalid_config` before any request when a key or an address is missing. */
export function resolveEndpoint(settings: ModelSettings, secrets: Secrets): Endpoint {
  const { provider: providerName, name } = splitModelName(settings);
  const provider = PROVIDERS.get(providerName) as ProviderDefaults;
  const firstSet = (names: readonly string[]): string | undefined =>
    names.map((variable) => secrets.variable(variable)).find(Boolean);
  const address = settings.baseUrl ? secrets.expand(settings.baseUrl) : firstSet(provider.urlVariables);
  const baseUrl = address === undefined ? provider.defaultUrl : checkedUrl(address, providerName);
  const apiKey = settings.apiKey ? secrets.hide(secrets.expand(settings.apiKey)) : firstSet(provider.keyVariables);
  if (baseUrl === undefined && provider.protocol === "compatible") {
    const [variable] = provider.urlVariables;
    const advice = variable ? `Set ${variable} in the environment.` : "Set one.";
    throw new HandraiseError("invalid_config", `The model "${settings.model}" needs a baseUrl. ${advice}`);
  }
  if (address === undefined && apiKey === undefined && provider.keyVariables.length > 0) {
    const message = `The model "${settings.model}" needs a key. Set ${provider.keyVariables[0]} in the environment.`;
    throw new HandraiseError("invalid_config", message);
  }
  const host = baseUrl ? new URL(baseUrl).hostname : provider.protocol === "openai" ? "api.openai.com" : "";
  const elsewhere = provider.protocol === "openai" && !OPENAI_HOST.test(host);
  const isOpenAi = OPENAI_HOST.test(host) || AZURE_HOST.test(host) || providerName === "azure";
  return {
    protocol: elsewhere ? "compatible" : provider.protocol,
    operator: ["ollama", "llamacpp"].includes(providerName) ? "local" : isOpenAi ? "openai" : undefined,
    modelId: secrets.expand(name),
    baseUrl,
    apiKey,
    headers: secrets.expandAll(settings.headers),
  };
}

function checkedUrl(address: string, provider: string): string {
  const url = parseWebAddress(address);
  if (!url) {
    throw new HandraiseError("invalid_config", "The model's base URL must start with http:// or https://.");
  }
  if (url.username || url.password) {
    throw new HandraiseError("invalid_config", "The model's base URL holds a password. Move it to apiKey or headers.");
  }
  // People copy the address that these servers print, which lacks the path of their API.
  if (url.pathname === "/" && (provider === "azure" || AZURE_HOST.test(url.hostname))) return `${url.origin}/openai/v1`;
  const needsPath = url.pathname === "/" && ["ollama", "llamacpp", "anthropic"].includes(provider);
  return needsPath ? `${url.origin}/v1` : address.replace(/\/+$/, "");
}

import { type Check, SECONDS, TEXT, TEXT_LIST, TEXT_TABLE, TIMEOUT_SECONDS } from "../base/checks.js";
import { HandraiseError } from "../base/errors.js";
import { isMapping } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { COMMON_FIELDS } from "./request-form.js";
import type { ModelSettings, SdkEmbeddingModel, SdkModel } from "./types.js";

export const DEFAULT_MODEL = "openai/gpt-6-luna";

const NUMBER: Check = ["a number", Number.isFinite];
const COUNT: Check = ["a whole number above 0", (value) => Number.isInteger(value) && Number(value) > 0];
const MAPPING: Check = ["a mapping", isMapping];

const SETTINGS: Record<keyof ModelSettings, Check> = {
  model: TEXT,
  provider: TEXT,
  baseUrl: TEXT,
  apiKey: TEXT,
  headers: TEXT_TABLE,
  temperature: NUMBER,
  maxTokens: COUNT,
  topP: NUMBER,
  seed: NUMBER,
  stop: TEXT_LIST,
  params: MAPPING,
  timeoutSeconds: TIMEOUT_SECONDS,
  retry: MAPPING,
};
const RETRY: Record<string, Check> = { maxAttempts: COUNT, minWaitSeconds: SECONDS, maxWaitSeconds: SECONDS };

/** CrewAI's names for the same settings. */
const ALIASES = new Map([
  ["apiBase", "baseUrl"],
  ["baseURL", "baseUrl"],
  ["timeout", "timeoutSeconds"],
  ["additionalParams", "params"],
]);

export function isSdkModel(value: unknown): value is SdkModel {
  return isMapping(value) && typeof value.doGenerate === "function";
}

export function isSdkEmbeddingModel(value: unknown): value is SdkEmbeddingModel {
  return isMapping(value) && typeof value.doEmbed === "function";
}

/** Checks a model's name or mapping, whose keys may be in camelCase or snake_case. Reads no variable. */
export function parseModelSettings(ref: unknown): ModelSettings {
  const given = typeof ref === "string" ? { model: ref } : ref;
  if (!isMapping(given)) throw invalid(`A model is a name such as "${DEFAULT_MODEL}", a mapping or a model object.`);
  const settings: Record<string, unknown> = {};
  const bodyFields: Record<string, unknown> = {};
  for (const [key, value] of setEntries(given)) {
    const name = ALIASES.get(camelCase(key)) ?? camelCase(key);
    if (name === "maxCompletionTokens") bodyFields.max_completion_tokens = checked(SETTINGS, "maxTokens", key, value);
    else if (COMMON_FIELDS.includes(key)) bodyFields[key] = value;
    else if (name === "maxRetries") settings.retry = { maxAttempts: typeof value === "number" ? value + 1 : value };
    else settings[name] = checked(SETTINGS, name, key, name === "stop" && typeof value === "string" ? [value] : value);
  }
  if (typeof settings.model !== "string" || !settings.model.trim()) {
    throw invalid(`The model has no name. Give one, such as model: "${DEFAULT_MODEL}".`);
  }
  settings.model = settings.model.trim();
  if (isMapping(settings.retry)) {
    settings.retry = Object.fromEntries(
      setEntries(settings.retry).map(([key, value]) => [camelCase(key), checked(RETRY, camelCase(key), key, value)]),
    );
  }
  if (Object.keys(bodyFields).length > 0) settings.params = { ...bodyFields, ...(settings.params as object) };
  return settings as unknown as ModelSettings;
}

function setEntries(mapping: Record<string, unknown>): [string, unknown][] {
  return Object.entries(mapping).filter(([, value]) => value !== undefined && value !== null && value !== "");
}

/** Never quotes the value, which may be a key. */
function checked(checks: Record<string, Check>, name: string, written: string, value: unknown): unknown {
  const check = Object.hasOwn(checks, name) ? checks[name] : undefined;
  if (!check) {
    const hint = didYouMean(name, Object.keys(checks)) || ' Put fields for the provider under "params".';
    throw invalid(`"${written}" is not a model setting.${hint}`);
  }
  if (!check[1](value)) throw invalid(`The model setting "${written}" must be ${check[0]}.`);
  return value;
}

function camelCase(key: string): string {
  return key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

function invalid(message: string): HandraiseError {
  return new HandraiseError("invalid_config", message);
}

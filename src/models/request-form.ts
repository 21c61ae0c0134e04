import { isRecord, type Mapping } from "../base/options.js";
import type { Endpoint } from "./endpoint.js";
import type { CallOptions } from "./sdk-messages.js";

/** Request fields that CrewAI accepts beside the model's name, in Chat Completions' spelling. */
export const COMMON_FIELDS = [
  "presence_penalty",
  "frequency_penalty",
  "logit_bias",
  "reasoning_effort",
  "top_k",
  "max_completion_tokens",
];

/** The parts of a body that hold settings of ours, which `params` must add to and not replace. */
const SECTIONS = ["generationConfig", "output_config", "reasoning", "text"];
/** Gemini 2.5 takes a number of tokens, where later models take a level. */
const THINKING_BUDGETS: Record<string, number> = { none: 0, minimal: 1024, low: 1024, medium: 8192, high: 24576 };
/** OpenAI's reasoning models, which refuse `max_tokens`. */
const REASONING_MODEL = /^(o\d|gpt-([5-9]|\d\d+(?!-turbo)))/;
/** Over Chat Completions, these refuse tools unless reasoning is switched off. */
const TOOLS_WITHOUT_REASONING = /^gpt-(5\.6|6-luna)/;

export interface RequestForm {
  /** For the provider's library, which knows what each of its models refuses. */
  options: Partial<CallOptions>;
  /** Changes the body that the library made. */
  finish(body: Mapping): Mapping;
}

/** Puts `params` in the provider's own form. A common field that its API does not have is left out. */
export function requestForm(endpoint: Endpoint, params: Mapping = {}): RequestForm {
  const { protocol, modelId } = endpoint;
  if (protocol === "compatible" || (protocol === "openai" && !usesResponses(endpoint))) {
    return { options: {}, finish: (body) => forChatCompletions({ ...body, ...params }, endpoint) };
  }
  const effort = params.reasoning_effort as string | undefined;
  const options = {
    topK: params.top_k,
    presencePenalty: params.presence_penalty,
    frequencyPenalty: params.frequency_penalty,
    ...(params.max_completion_tokens !== undefined && { maxOutputTokens: params.max_completion_tokens }),
    providerOptions: effort === undefined ? {} : { [protocol]: reasoningOptions(protocol, modelId, effort) },
  } as Partial<CallOptions>;
  const others = Object.entries(params).filter(([key]) => !COMMON_FIELDS.includes(key));
  return {
    options,
    finish(body: Mapping): Mapping {
      for (const [key, value] of others) {
        const ours = body[key];
        body[key] = SECTIONS.includes(key) && isRecord(ours) && isRecord(value) ? { ...ours, ...value } : value;
      }
      return body;
    },
  };
}

/** With an address, Chat Completions, except for models that reason and call tools together only through Responses. */
export function usesResponses({ baseUrl, modelId }: Endpoint): boolean {
  return baseUrl === undefined || /^gpt-(5\.[6-9]|[6-9])/.test(modelId);
}

function reasoningOptions(protocol: Endpoint["protocol"], modelId: string, effort: string): Mapping {
  if (protocol === "openai") return { reasoningEffort: effort };
  if (protocol === "anthropic") return { effort: effort === "none" || effort === "minimal" ? "low" : effort };
  if (modelId.includes("gemini-2.")) {
    return { thinkingConfig: { thinkingBudget: THINKING_BUDGETS[effort] ?? THINKING_BUDGETS.high } };
  }
  return { thinkingConfig: { thinkingLevel: effort === "none" ? "minimal" : effort } };
}

function forChatCompletions(given: Mapping, { modelId, operator }: Endpoint): Mapping {
  const { max_tokens, max_completion_tokens, ...body } = given;
  const wantsNewName = operator === "openai" || max_completion_tokens !== undefined || REASONING_MODEL.test(modelId);
  body[wantsNewName && operator !== "local" ? "max_completion_tokens" : "max_tokens"] =
    max_completion_tokens ?? max_tokens;
  if (operator === "openai") body.top_k = undefined;
  if (body.tools && TOOLS_WITHOUT_REASONING.test(modelId)) body.reasoning_effort ??= "none";
  return body;
}

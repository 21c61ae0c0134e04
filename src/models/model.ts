import { HandraiseError } from "../base/errors.js";
import { type Sleep, withAttempts } from "./attempts.js";
import { resolveEndpoint, splitModelName } from "./endpoint.js";
import { loadLanguageModel } from "./providers.js";
import { type CallOptions, type CallResult, finishReasonOf, toPrompt, toReply } from "./sdk-messages.js";
import { Secrets } from "./secrets.js";
import { isSdkModel, parseModelSettings } from "./settings.js";
import type { Environment, Model, ModelRef, ModelReply, ModelRequest, ModelSettings, SdkModel } from "./types.js";

export interface ModelOptions {
  /** Where keys and `${VAR}` references are read. Default `process.env`. */
  env?: Environment;
  /** Waits between attempts. */
  sleep?: Sleep;
}

/** Checks the reference at once. Keys are read, and the provider's library is loaded, when the model is called. */
export function createModel(ref: ModelRef, options: ModelOptions = {}): Model {
  const settings = isSdkModel(ref) ? { model: ref.modelId } : parseModelSettings(ref);
  const parts = isSdkModel(ref) ? { provider: ref.provider, name: ref.modelId } : splitModelName(settings);
  const name = `${parts.provider}/${parts.name}`;

  async function generate(request: ModelRequest): Promise<ModelReply> {
    const secrets = new Secrets(options.env ?? process.env);
    const sdk = isSdkModel(ref) ? ref : await loadLanguageModel(resolveEndpoint(settings, secrets), settings.params);
    const policy = { model: name, settings, secrets, signal: request.signal, sleep: options.sleep };
    const result = await withAttempts(policy, (signal) => call(sdk, callOptions(request, settings, signal)));
    const finish = finishReasonOf(result);
    if (finish === "content-filter" || finish === "error") {
      const why = finish === "error" ? "stopped with an error" : "was stopped by its provider's content filter";
      throw new HandraiseError("model_failed", `The model ${name} ${why}. Check the input, then try again.`, {
        details: { model: name },
      });
    }
    return toReply(result);
  }

  return { name, generate };
}

/** The fields that we send mean the same in both versions of the SDK's model interface. */
function call(sdk: SdkModel, options: CallOptions): PromiseLike<CallResult> {
  return (sdk as { doGenerate(options: CallOptions): PromiseLike<CallResult> }).doGenerate(options);
}

function callOptions(request: ModelRequest, settings: ModelSettings, abortSignal: AbortSignal): CallOptions {
  const tools = request.tools?.map(({ name, description, parameters }) => ({
    type: "function" as const,
    name,
    description,
    inputSchema: parameters,
  }));
  return {
    prompt: toPrompt(request.messages),
    ...(tools?.length ? { tools, toolChoice: { type: request.toolChoice ?? "auto" } } : {}),
    responseFormat: request.schema && { type: "json", schema: request.schema },
    temperature: settings.temperature,
    maxOutputTokens: settings.maxTokens,
    topP: settings.topP,
    seed: settings.seed,
    stopSequences: settings.stop,
    abortSignal,
    // Strict mode refuses schemas with optional fields, and we check answers ourselves. A run may wait longer than
    // OpenAI keeps a response, so a request never refers to a stored one.
    providerOptions: { openai: { strictJsonSchema: false, store: false }, compatible: { strictJsonSchema: false } },
  };
}

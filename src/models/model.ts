import { HandraiseError } from "../base/errors.js";
import { traced } from "../base/tracing.js";
import { type Sleep, withAttempts } from "./attempts.js";
import { resolveEndpoint, splitModelName } from "./endpoint.js";
import { loadLanguageModel } from "./providers.js";
import { requestForm } from "./request-form.js";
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

const INTERFACE_VERSIONS = ["v2", "v3", "v4"];

/** Checks the reference at once. Keys are read, and the provider's library is loaded, when the model is called. */
export function createModel(ref: ModelRef, options: ModelOptions = {}): Model {
  const settings = isSdkModel(ref) ? { model: ref.modelId } : parseModelSettings(ref);
  const parts = isSdkModel(ref) ? { provider: ref.provider, name: ref.modelId } : splitModelName(settings);
  const name = `${parts.provider}/${parts.name}`;
  if (isSdkModel(ref) && !INTERFACE_VERSIONS.includes(ref.specificationVersion)) {
    const message = `The model ${name} has version ${ref.specificationVersion} of the AI SDK's model interface. Use a provider for ai 5, 6 or 7.`;
    throw new HandraiseError("unsupported", message);
  }

  async function generate(request: ModelRequest): Promise<ModelReply> {
    const secrets = new Secrets(options.env ?? process.env);
    const { sdk, own } = isSdkModel(ref) ? { sdk: ref, own: {} } : await connect(settings, secrets);
    const policy = { model: name, settings, secrets, signal: request.signal, sleep: options.sleep };
    const result = await withAttempts(policy, (abortSignal) =>
      call(sdk, { ...callOptions(sdk, request, settings, own), abortSignal }),
    );
    const finish = finishReasonOf(result);
    if (finish === "content-filter" || finish === "error") {
      const why = finish === "error" ? "stopped with an error" : "was stopped by its provider's content filter";
      throw new HandraiseError("model_failed", `The model ${name} ${why}. Check the input, then try again.`, {
        details: { model: name },
      });
    }
    return toReply(result);
  }

  function generateInSpan(request: ModelRequest): Promise<ModelReply> {
    const attributes = {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": parts.provider,
      "gen_ai.request.model": parts.name,
    };
    return traced(
      () => ({ name: `chat ${parts.name}`, isClient: true, attributes }),
      async (span) => {
        const reply = await generate(request);
        const { inputTokens, outputTokens } = reply.usage;
        span?.set({ "gen_ai.usage.input_tokens": inputTokens, "gen_ai.usage.output_tokens": outputTokens });
        span?.setContent({ "handraise.model.input": request.messages, "handraise.model.output": reply.message });
        return reply;
      },
    );
  }

  return { name, generate: generateInSpan };
}

async function connect(
  settings: ModelSettings,
  secrets: Secrets,
): Promise<{ sdk: SdkModel; own: Partial<CallOptions> }> {
  const endpoint = resolveEndpoint(settings, secrets);
  const { options, finish } = requestForm(endpoint, settings.params);
  return { sdk: await loadLanguageModel(endpoint, { finish, timeoutSeconds: settings.timeoutSeconds }), own: options };
}

/** But for files, the fields that we send mean the same in each version of the SDK's model interface. */
function call(sdk: SdkModel, options: CallOptions): PromiseLike<CallResult> {
  return (sdk as { doGenerate(options: CallOptions): PromiseLike<CallResult> }).doGenerate(options);
}

function callOptions(
  sdk: SdkModel,
  request: ModelRequest,
  settings: ModelSettings,
  own: Partial<CallOptions>,
): CallOptions {
  const tools = request.tools?.map(({ name, description, parameters }) => ({
    type: "function" as const,
    name,
    description,
    inputSchema: parameters,
    // The Responses API alone is strict by default, and its models then fill in every optional argument.
    ...(sdk.provider?.endsWith(".responses") && { strict: false }),
  }));
  return {
    prompt: toPrompt(request.messages, sdk.specificationVersion),
    ...(tools?.length ? { tools, toolChoice: { type: request.toolChoice ?? "auto" } } : {}),
    responseFormat: request.schema && { type: "json", schema: request.schema },
    temperature: settings.temperature,
    maxOutputTokens: settings.maxTokens,
    topP: settings.topP,
    seed: settings.seed,
    stopSequences: settings.stop,
    ...own,
    // Strict mode refuses schemas with optional fields, and we check answers ourselves. A run may wait longer than
    // OpenAI keeps a response, so a request never refers to a stored one.
    providerOptions: {
      ...own.providerOptions,
      openai: { strictJsonSchema: false, store: false, ...own.providerOptions?.openai },
      compatible: { strictJsonSchema: false },
    },
  };
}

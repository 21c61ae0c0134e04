import { HandraiseError, messageOf } from "../base/errors.js";
import { traced } from "../base/tracing.js";
import { withAttempts } from "./attempts.js";
import { resolveEndpoint, splitModelName } from "./endpoint.js";
import type { ModelOptions } from "./model.js";
import { loadEmbeddingModel } from "./providers.js";
import { Secrets } from "./secrets.js";
import { isSdkEmbeddingModel, parseModelSettings } from "./settings.js";
import type { Embedder, EmbedderRef } from "./types.js";

const DEFAULT_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2";
const LOCAL_PACKAGE = "@huggingface/transformers";
const LOCAL_BATCH = 32;
const REMOTE_BATCH = 96;

type Extractor = (texts: string[], options: { pooling: "mean" }) => Promise<{ tolist(): number[][] }>;

/** Checks the reference at once, and loads nothing until the first text is embedded. */
export function createEmbedder(ref: EmbedderRef, options: ModelOptions = {}): Embedder {
  const isObject = isSdkEmbeddingModel(ref);
  const settings = isObject ? { model: ref.modelId } : parseModelSettings(ref);
  const local = isObject || settings.baseUrl ? null : /^local(?:\/(.+))?$/.exec(settings.model);
  if (local) return localEmbedder(local[1] ?? DEFAULT_LOCAL_MODEL);
  const parts = isObject ? { provider: ref.provider, name: ref.modelId } : splitModelName(settings);
  const name = `${parts.provider}/${parts.name}`;

  async function embed(texts: readonly string[], signal?: AbortSignal): Promise<Float32Array[]> {
    const secrets = new Secrets(options.env ?? process.env);
    const sdk = isSdkEmbeddingModel(ref)
      ? ref
      : await loadEmbeddingModel(resolveEndpoint(settings, secrets), {
          finish: (body) => ({ ...body, ...settings.params }),
          timeoutSeconds: settings.timeoutSeconds,
        });
    const policy = { model: name, settings, secrets, signal, sleep: options.sleep };
    const size = Math.min((await sdk.maxEmbeddingsPerCall) || REMOTE_BATCH, REMOTE_BATCH);
    return inBatches(name, texts, size, async (values) => {
      const attributes = { "gen_ai.operation.name": "embeddings", "gen_ai.request.model": name };
      const result = await traced(
        () => ({ name: `embeddings ${name}`, isClient: true, attributes }),
        () => withAttempts<{ embeddings: number[][] }>(policy, (abortSignal) => sdk.doEmbed({ values, abortSignal })),
      );
      return result.embeddings;
    });
  }

  return { name, embed };
}

function localEmbedder(model: string): Embedder {
  const name = `local/${model}`;
  let loading: Promise<Extractor> | undefined;
  return {
    name,
    async embed(texts, signal) {
      loading ??= loadExtractor(model).catch((error) => {
        loading = undefined;
        throw error;
      });
      const extract = await loading;
      return inBatches(name, texts, LOCAL_BATCH, async (batch) => {
        signal?.throwIfAborted();
        return (await extract(batch, { pooling: "mean" })).tolist();
      });
    },
  };
}

async function loadExtractor(model: string): Promise<Extractor> {
  let library: { pipeline(task: string, model: string, options: object): Promise<Extractor> };
  try {
    library = await import(LOCAL_PACKAGE);
  } catch (cause) {
    const message = `Local embeddings need the package ${LOCAL_PACKAGE}. Install it, or set another embedder.`;
    throw new HandraiseError("missing_dependency", message, { cause });
  }
  try {
    return await library.pipeline("feature-extraction", model, { dtype: "fp32" });
  } catch (cause) {
    const message = `The local model ${model} did not load: ${messageOf(cause)}. Check that it has ONNX weights.`;
    throw new HandraiseError("model_failed", message, { cause });
  }
}

async function inBatches(
  name: string,
  texts: readonly string[],
  size: number,
  embed: (batch: string[]) => Promise<number[][]>,
): Promise<Float32Array[]> {
  const vectors: number[][] = [];
  for (let start = 0; start < texts.length; start += size) {
    vectors.push(...(await embed(texts.slice(start, start + size))));
  }
  const width = vectors[0]?.length;
  const wellFormed = (vector: number[]): boolean => !!width && vector.length === width && vector.every(Number.isFinite);
  if (vectors.length !== texts.length || !vectors.every(wellFormed)) {
    const message = `The embedder ${name} did not return one vector for each text. Check that it is an embedding model.`;
    throw new HandraiseError("model_failed", message);
  }
  return vectors.map((vector) => {
    const length = Math.hypot(...vector) || 1;
    return Float32Array.from(vector, (value) => value / length);
  });
}

/** The cosine of two vectors from one embedder. */
export function similarity(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

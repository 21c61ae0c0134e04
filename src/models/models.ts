import { createHash } from "node:crypto";
import { HandraiseError } from "../base/errors.js";
import { createEmbedder } from "./embedder.js";
import { createModel, type ModelOptions } from "./model.js";
import { asReference } from "./secrets.js";
import { isSdkModel, parseModelSettings } from "./settings.js";
import type { Embedder, EmbedderRef, Environment, Model, ModelRef, ModelSettings } from "./types.js";

const DEFAULT_MODEL = "openai/gpt-4o-mini";

/** Settings with no secret in them, or the name of a model that only a process with the flow's code can call. */
export type StoredModel = ModelSettings | { held: string };

export interface ModelsOptions extends ModelOptions {
  model?: ModelRef;
  embedder?: EmbedderRef;
}

/** The models of one hub. */
export class Models {
  readonly embedder: Embedder | undefined;
  /** The model that the hub was opened with. */
  readonly configured: Model | undefined;
  readonly env: Environment;
  readonly #options: ModelOptions;
  readonly #held = new Map<string, Model>();

  constructor({ model, embedder, ...options }: ModelsOptions = {}) {
    this.#options = options;
    this.env = options.env ?? process.env;
    this.configured = model === undefined ? undefined : createModel(model, options);
    this.embedder = embedder === undefined ? undefined : createEmbedder(embedder, options);
  }

  /** The model of a step: its own, else the hub's, else CrewAI's default where OPENAI_API_KEY is set. */
  find(ref?: ModelRef): Model | undefined {
    if (ref !== undefined) return createModel(ref, this.#options);
    return this.configured ?? (this.env.OPENAI_API_KEY ? createModel(DEFAULT_MODEL, this.#options) : undefined);
  }

  /** Like `find`, for a user such as "The agent" that cannot work without a model. */
  require(ref: ModelRef | undefined, user: string): Model {
    const model = this.find(ref);
    if (model) return model;
    const message = `${user} needs a model. Give it one, set "model" on the hub or in handraise.yaml, or set OPENAI_API_KEY.`;
    throw new HandraiseError("invalid_config", message);
  }

  /**
   * The form in which a reference is stored. A key becomes the variable that holds it. A model object, or a key that is
   * in no variable, is held in memory under a name, which any hub that is given the same reference can `restore`.
   */
  toStored(ref: ModelRef, scope: string): StoredModel {
    const model = createModel(ref, this.#options);
    const settings = isSdkModel(ref) ? undefined : this.#withReferences(parseModelSettings(ref));
    if (settings) return settings;
    const held = `${model.name}#${createHash("sha256").update(scope).digest("hex").slice(0, 12)}`;
    this.#held.set(held, model);
    return { held };
  }

  /** Undefined for a held model that this process does not have: another model is never put in its place. */
  restore(stored: StoredModel): Model | undefined {
    return "held" in stored ? this.#held.get(stored.held) : createModel(stored, this.#options);
  }

  #withReferences(settings: ModelSettings): ModelSettings | undefined {
    if (/[@?]/.test(settings.baseUrl ?? "")) return undefined;
    const stored = { ...settings };
    if (settings.apiKey !== undefined) {
      stored.apiKey = asReference(settings.apiKey, this.env);
      if (stored.apiKey === undefined) return undefined;
    }
    for (const [name, value] of Object.entries(settings.headers ?? {})) {
      const reference = asReference(value, this.env);
      if (reference === undefined) return undefined;
      stored.headers = { ...stored.headers, [name]: reference };
    }
    return stored;
  }
}

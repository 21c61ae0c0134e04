import { isDeepStrictEqual } from "node:util";
import { HandraiseError } from "../base/errors.js";
import { createEmbedder } from "./embedder.js";
import { createModel, type ModelOptions } from "./model.js";
import type { ModelApprovals } from "./read-reply.js";
import { asReference } from "./secrets.js";
import { DEFAULT_MODEL, isSdkModel, parseModelSettings } from "./settings.js";
import type { Embedder, EmbedderRef, Environment, Model, ModelRef, ModelSettings } from "./types.js";

const MOST_HELD = 10_000;

/** Settings with no secret in them, or the name of a model that only a process with the flow's code can call. */
type StoredRef = ModelSettings | { held: string; name: string };

/**
 * `own`: a gate's or an agent's model. `shared`: the asking hub's, for a process whose hub has none. The asking hub's
 * `modelApprovals` goes with it, so that a process with other settings does not trust the model any further.
 */
export type StoredModel = ({ own: StoredRef } | { shared: StoredRef }) & { approvals?: "confirm" };

export interface ModelsOptions extends ModelOptions {
  model?: ModelRef;
  embedder?: EmbedderRef;
  modelApprovals?: ModelApprovals;
}

/** The models of one hub. */
export class Models {
  readonly embedder: Embedder | undefined;
  /** The model that the hub was opened with. */
  readonly configured: Model | undefined;
  readonly env: Environment;
  readonly approvals: ModelApprovals;
  readonly #ref: ModelRef | undefined;
  readonly #options: ModelOptions;
  readonly #held = new Map<string, Model>();

  constructor({ model, embedder, modelApprovals = "accept", ...options }: ModelsOptions = {}) {
    this.approvals = modelApprovals;
    this.#ref = model ?? undefined;
    this.#options = options;
    this.env = options.env ?? process.env;
    this.configured = model == null ? undefined : createModel(model, options);
    this.embedder = embedder == null ? undefined : createEmbedder(embedder, options);
  }

  /** The model of a step: its own, else the hub's, else CrewAI's default where OPENAI_API_KEY is set. */
  find(ref?: ModelRef): Model | undefined {
    const chosen = ref ?? this.#shared();
    return chosen === undefined ? undefined : createModel(chosen, this.#options);
  }

  /** Like `find`, for a user such as "The agent" that cannot work without a model. */
  require(ref: ModelRef | undefined, user: string): Model {
    const model = this.find(ref);
    if (model) return model;
    const message = `${user} needs a model. Give it one, set "model" on the hub or in handraise.yaml, or set OPENAI_API_KEY.`;
    throw new HandraiseError("invalid_config", message);
  }

  /**
   * The model that `find` gives, in the form in which it is stored. A key becomes the variable that holds it. A model
   * object, or a key that is in no variable, is held in memory under `scope`, which names the gate or agent.
   */
  toStored(ref: ModelRef | undefined, scope: string): StoredModel | undefined {
    const chosen = ref ?? this.#shared();
    if (chosen === undefined) return undefined;
    const settings = isSdkModel(chosen) ? undefined : this.#withReferences(parseModelSettings(chosen));
    const stored = settings ?? this.#hold(scope, createModel(chosen, this.#options));
    const caution = this.approvals === "confirm" && { approvals: this.approvals };
    return { ...(ref == null ? { shared: stored } : { own: stored }), ...caution };
  }

  /** Undefined for a held model that this process does not have. Another model never stands in for an `own` one. */
  restore(stored: StoredModel | undefined): Model | undefined {
    if (!stored || ("shared" in stored && this.configured)) return this.configured;
    const ref = "own" in stored ? stored.own : stored.shared;
    return "held" in ref ? this.#held.get(ref.held) : createModel(ref, this.#options);
  }

  /** Finds a held model by name among those that a step's code declares. Undefined if two different ones match. */
  recognise(stored: StoredModel, declared: readonly ModelRef[]): Model | undefined {
    if (!("own" in stored && "held" in stored.own)) return undefined;
    const { name } = stored.own;
    const [ref, ...others] = declared.filter((one) => createModel(one).name === name);
    return others.every((other) => isDeepStrictEqual(other, ref)) && ref ? createModel(ref, this.#options) : undefined;
  }

  #hold(scope: string, model: Model): StoredRef {
    this.#held.delete(scope);
    this.#held.set(scope, model);
    if (this.#held.size > MOST_HELD) this.#held.delete(this.#held.keys().next().value as string);
    return { held: scope, name: model.name };
  }

  #shared(): ModelRef | undefined {
    return this.#ref ?? (this.env.OPENAI_API_KEY?.trim() ? DEFAULT_MODEL : undefined);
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

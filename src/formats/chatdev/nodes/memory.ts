import { join } from "node:path";
import { DAY_MS } from "../../../base/duration.js";
import { isHandraiseError, messageOf } from "../../../base/errors.js";
import { createEmbedder, similarity } from "../../../models/embedder.js";
import type { MemoryItem, TaskResult } from "../schedule/task.js";
import type { MemoryStore, MemoryUse } from "../workflow/model.js";
import { passagesOf, withVectors } from "./documents.js";
import { addToMem0, searchMem0 } from "./mem0.js";
import { appendToMemoryFile, memoryFileOf, readMemoryFile } from "./memory-file.js";
import type { NodeContext } from "./node-context.js";

/** A simple memory holds this much of what was asked, and of what was answered. */
const EXCERPT = { input: 200, output: 300 };
const QUERY_LENGTH = 500;
const FADE_MS = 30 * DAY_MS;

interface EmbeddedItem extends MemoryItem {
  vector?: Float32Array;
}

/** The memories of one agent, for one firing. */
export class Memory {
  constructor(
    private readonly uses: readonly MemoryUse[],
    private readonly context: NodeContext,
  ) {}

  /** The text to show the model at this stage, if anything is recalled. */
  async recall(stage: string, query: string): Promise<string | undefined> {
    const uses = this.uses.filter(({ read, stages }) => read && (stages.length === 0 || stages.includes(stage)));
    if (uses.length === 0) return undefined;
    return this.context.step.once(`recall ${stage}`, async () => {
      const now = this.context.now();
      const found: { store: string; item: EmbeddedItem; weight: number }[] = [];
      for (const use of uses) {
        const store = this.#store(use);
        const chosen = await this.#search(use, query);
        found.push(...chosen.map((item) => ({ store: store.name, item, weight: weightOf(item, query, now) })));
      }
      if (found.length === 0) return undefined;
      // Sorting is stable, so of two equals the newer stays first.
      found.reverse().sort((a, b) => b.weight - a.weight);
      const sections = [...new Set(found.map(({ store }) => store))].map((name) => {
        const lines = found.filter(({ store }) => store === name).map(({ item }, at) => `${at + 1}. ${item.text}`);
        return [`--- ${name} ---`, ...lines].join("\n");
      });
      return ["===== Related Memories =====", ...sections, "===== End of Memory ====="].join("\n\n");
    });
  }

  /** Writes to the stores that have a file, and returns what the scheduler is to keep for the others. */
  async remember(input: string, output: string): Promise<TaskResult["remembered"]> {
    const { step } = this.context;
    const now = this.context.now();
    const remembered: TaskResult["remembered"] = [];
    for (const use of this.uses.filter(({ write }) => write && output.trim() !== "")) {
      const store = this.#store(use);
      const { mem0 } = store;
      if (mem0) await step.once(`remember ${store.name}`, () => this.#askMem0(() => addToMem0(mem0, this.context)));
      if (mem0 || store.type === "file") continue;
      const brief = `Input: ${excerpt(input, EXCERPT.input)} Output: ${excerpt(output, EXCERPT.output)}`;
      const text = store.type === "simple" ? brief : output.trim();
      if (store.type === "simple" && this.#items(use).some((item) => item.text === text)) continue;
      if (store.file === undefined) {
        remembered.push({ store: use.store, item: { text, at: now } });
        continue;
      }
      const [vector] = (await this.#embed(store, [text])) ?? [];
      const embedding = vector ? Array.from(vector) : null;
      const item = { id: step.idempotencyKey, content_summary: text, timestamp: now / 1000, embedding, metadata: {} };
      appendToMemoryFile(store.file, item, store.maxItems);
    }
    return remembered.length > 0 ? remembered : undefined;
  }

  /** The best last. */
  async #search(use: MemoryUse, query: string): Promise<EmbeddedItem[]> {
    const store = this.#store(use);
    const { mem0, sources, embedding } = store;
    if (mem0) {
      const texts = (await this.#askMem0(() => searchMem0(mem0, use, this.context))) ?? [];
      return texts.map((text) => ({ text, at: this.context.now() })).reverse();
    }
    if (!sources)
      return store.type === "simple" ? this.#nearest(use, this.#items(use), query) : this.#items(use).slice(-use.topK);
    const key = JSON.stringify([sources, embedding?.provider, embedding?.model, embedding?.baseUrl]);
    const cache = { folder: join(this.context.dataFolder(), "indexes"), key };
    const passages = await withVectors(await passagesOf(sources), cache, (texts) => this.#embed(store, texts));
    // The headings around each input would count as words of the question.
    return this.#nearest(use, passages, this.context.task.inputs.map(({ text }) => text).join("\n") || query);
  }

  /** Mem0's absence, or a wrong key, fails the run. One request that it fails does not. */
  async #askMem0<T>(request: () => Promise<T>): Promise<T | undefined> {
    try {
      return await request();
    } catch (error) {
      this.context.step.signal.throwIfAborted();
      if (isHandraiseError(error)) throw error;
      await this.context.warn(`The agent goes on without its memory. ${messageOf(error)}`);
      return undefined;
    }
  }

  #store({ store }: MemoryUse): MemoryStore {
    const declared = this.context.graph.stores[store] as MemoryStore;
    const { tenant } = this.context.step;
    return tenant && declared.file ? { ...declared, file: memoryFileOf(tenant, declared.file) } : declared;
  }

  #items(use: MemoryUse): EmbeddedItem[] {
    const { file } = this.#store(use);
    if (file === undefined) return this.context.task.memory?.[use.store] ?? [];
    return readMemoryFile(file).map(({ content_summary, timestamp, embedding }) => ({
      text: content_summary,
      at: (timestamp ?? 0) * 1000,
      vector: Array.isArray(embedding) ? Float32Array.from(embedding) : undefined,
    }));
  }

  /** The best `topK`, the best last. */
  async #nearest(use: MemoryUse, items: readonly EmbeddedItem[], query: string): Promise<EmbeddedItem[]> {
    if (items.length === 0) return [];
    const bare = items.filter(({ vector }) => !vector);
    const texts = [excerpt(query, QUERY_LENGTH), ...bare.map(({ text }) => text)];
    const [sought, ...vectors] = (await this.#embed(this.#store(use), texts)) ?? [];
    const closeness = (item: EmbeddedItem): number => {
      const vector = item.vector ?? vectors[bare.indexOf(item)];
      return sought && vector?.length === sought.length ? similarity(sought, vector) : sharedWords(query, item.text);
    };
    return items
      .map((item) => ({ item, score: closeness(item) }))
      .filter(({ score }) => score >= use.threshold)
      .sort((a, b) => a.score - b.score)
      .slice(-use.topK)
      .map(({ item }) => item);
  }

  /** An agent can answer without its memory, so a failed embedder is only a warning. */
  async #embed({ name, embedding }: MemoryStore, texts: string[]): Promise<Float32Array[] | undefined> {
    if (!embedding) return undefined;
    const { step } = this.context;
    try {
      return await createEmbedder(embedding).embed(texts, step.signal);
    } catch (error) {
      step.signal.throwIfAborted();
      await this.context.warn(`The memory "${name}" goes by shared words for now. ${messageOf(error)}`);
      return undefined;
    }
  }
}

/** ChatDev's order of presentation: recent items of middling length first, then those that share the query's words. */
function weightOf({ text, at }: EmbeddedItem, query: string, now: number): number {
  const freshness = Math.max(0.1, 1 - (now - at) / FADE_MS);
  const fit = text.length < 20 ? 0.5 : text.length > 200 ? 0.8 : 1;
  return 0.7 * freshness * fit + 0.3 * sharedWords(query, text);
}

function excerpt(text: string, length: number): string {
  const letters = [
    ...text
      .slice(0, 4 * length)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return letters.length > length ? `${letters.slice(0, length).join("")}...` : letters.join("");
}

/** The share of the query's words that the text has too. */
function sharedWords(query: string, text: string): number {
  const wordsOf = (whole: string): Set<string> => new Set(whole.toLowerCase().match(/\S+/g));
  const [sought, present] = [wordsOf(query), wordsOf(text)];
  return [...sought].filter((word) => present.has(word)).length / Math.max(1, sought.size);
}

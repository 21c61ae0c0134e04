import { isAbsolute, relative, resolve, sep } from "node:path";
import type { ModelSettings } from "../../../models/types.js";
import type { Fields } from "./fields.js";
import type { MemoryStore } from "./model.js";

const DEFAULT_MAX_ITEMS = 1000;
const UNSUPPORTED = new Map([
  ["mem0", 'Hosted memory (type "mem0") is not supported. Use type "simple", or reach Mem0 through an MCP server.'],
  ["file", 'File memory (type "file") is not supported. Give the agent a search tool: an MCP server or a function.'],
]);

export function readMemoryStore(store: Fields, folder: string): MemoryStore {
  const name = store.requiredText("name");
  const unsupported = UNSUPPORTED.get(String(store.raw("type")));
  const type = unsupported ? store.error("type", unsupported) : store.requiredChoice("type", ["blackboard", "simple"]);
  if (!type) return { name, type: "blackboard", maxItems: 0, file: undefined, embedding: undefined };
  const config = store.config();
  return {
    name,
    type,
    maxItems: config.number("max_items", { whole: true, least: 1 }) ?? DEFAULT_MAX_ITEMS,
    file: readFile(config, folder),
    embedding: type === "simple" ? readEmbedding(config) : undefined,
  };
}

/** A workflow that may not run code may not write wherever it likes either. */
function readFile(config: Fields, folder: string): string | undefined {
  const path = config.text("memory_path");
  if (path === undefined || path === "auto") return undefined;
  const file = resolve(folder, path);
  const within = relative(folder, file);
  if (file.endsWith(".json") && !isAbsolute(within) && !within.startsWith(`..${sep}`)) return file;
  return config.error("memory_path", "This must name a .json file inside the workflow's folder.");
}

function readEmbedding(config: Fields): ModelSettings | undefined {
  if (!config.has("embedding")) {
    return config.warn([], 'With no "embedding", ChatDev remembers nothing. Here, items are recalled by shared words.');
  }
  const embedding = config.child("embedding");
  const provider = embedding.choice("provider", ["openai", "gemini", "local"]) ?? "openai";
  const model = embedding.requiredText("model");
  if (provider === "local") return { model: `local/${model}` };
  return { provider, model, baseUrl: embedding.text("base_url"), apiKey: embedding.text("api_key") };
}

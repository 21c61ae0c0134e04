import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { displayPath } from "../../../documents/problems.js";
import type { ModelSettings } from "../../../models/types.js";
import { isWithin, realPath } from "../../../tools/workspace.js";
import type { Fields } from "./fields.js";
import type { FileSource, Mem0Settings, MemoryStore } from "./model.js";
import type { ReadContext } from "./read-context.js";

const DEFAULT_MAX_ITEMS = 1000;

export function readMemoryStore(store: Fields, context: ReadContext): MemoryStore {
  const name = store.requiredText("name");
  const type = store.requiredChoice("type", ["blackboard", "simple", "file", "mem0"]);
  const bare = { name, maxItems: 0, file: undefined, embedding: undefined };
  if (!type) return { ...bare, type: "blackboard" };
  const config = store.config();
  if (type === "mem0") return { ...bare, type, mem0: readMem0(config) };
  if (type === "file") {
    const sources = config.children("file_sources").map((source) => readSource(source, context));
    if (sources.length === 0) config.error("file_sources", 'List at least one file or folder, as "- path: docs".');
    return { ...bare, type, sources, embedding: readEmbedding(config) };
  }
  return {
    name,
    type,
    maxItems: config.number("max_items", { whole: true, least: 1 }) ?? DEFAULT_MAX_ITEMS,
    file: readFile(config, context.folder),
    embedding: type === "simple" ? readEmbedding(config) : undefined,
  };
}

function readMem0(config: Fields): Mem0Settings {
  return {
    apiKey: config.requiredText("api_key"),
    orgId: config.text("org_id"),
    projectId: config.text("project_id"),
    userId: config.text("user_id"),
    agentId: config.text("agent_id"),
  };
}

/** What is recalled goes to a model that the workflow names, so it may not read wherever it likes. */
function readSource(source: Fields, { folder, project = folder, requirements }: ReadContext): FileSource {
  const written = source.requiredText("path");
  const places = [...new Set([project, folder].map((base) => resolve(base, written)))];
  const path = places.find(existsSync) ?? resolve(project, written);
  if (!existsSync(path)) {
    source.warn("path", `There is no ${places.map(displayPath).join(" or ")}, so nothing is recalled from it.`);
  }
  const real = realPath(path);
  const isHidden = /(?:^|[\\/])\.[^.\\/]/.test(relative(realPath(project) ?? project, real ?? path));
  if (real === undefined || isHidden || !isWithin(realPath(project) ?? project, real)) {
    const name = "Reading hidden files, or files outside the workflow's project, is as risky as what";
    requirements.code.push({ fields: source, key: "path", name });
  }
  const types = source.texts("file_types").map((type) => type.toLowerCase());
  return { path, types, recursive: source.flag("recursive", true) };
}

/** A workflow that may not run code may not write wherever it likes either. */
function readFile(config: Fields, folder: string): string | undefined {
  const path = config.text("memory_path");
  if (path === undefined || path === "auto") return undefined;
  const file = resolve(folder, path);
  if (file.endsWith(".json") && isWithin(folder, file)) return file;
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

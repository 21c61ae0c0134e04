import { z } from "zod";
import { parseJson } from "../base/parse-json.js";
import { define, type ToolModule } from "./definition.js";
import type { Workspace } from "./workspace.js";

const FILE = "deep_research/search_results.json";

const source = z.object({
  title: z.string(),
  abs: z.string(),
  detail: z.string(),
  highlight_keys: z.array(z.string()),
});
type Source = z.infer<typeof source>;

function readSources(workspace: Workspace): Map<string, Source> {
  if (!workspace.has(FILE)) return new Map();
  const sources = z.record(z.string(), source).safeParse(parseJson(workspace.read(FILE).toString()));
  if (!sources.success) throw new Error(`${FILE} is damaged. Repair or delete it.`);
  return new Map(Object.entries(sources.data));
}

function saveSource(workspace: Workspace, url: string, saved: Source): void {
  workspace.write(FILE, JSON.stringify(Object.fromEntries(readSources(workspace).set(url, saved)), null, 2));
}

function describe(url: string, { title, abs, highlight_keys: keys }: Source): string {
  return `URL: ${url}\nHighlights: ${keys.join(", ")}\nTitle: ${title}\nAbstract: ${abs}`;
}

function unknown(url: string): string {
  return `No source is saved under ${url}.`;
}

const url = z.string().min(1);

export const sourceTools: ToolModule = {
  search_save_result: define(
    "Save a source under its address, in place of any that is saved there.",
    { url, title: z.string(), abs: z.string().describe("A short abstract."), detail: z.string() },
    ({ url, ...given }, { workspace }) => {
      saveSource(workspace, url, { ...given, highlight_keys: readSources(workspace).get(url)?.highlight_keys ?? [] });
      return `Saved ${url}.`;
    },
  ),

  search_load_all: define("List the saved sources, without their detail.", {}, (_args, { workspace }) => {
    const all = [...readSources(workspace)].map(([url, saved]) => describe(url, saved));
    return all.join("\n\n") || "No source is saved yet.";
  }),

  search_load_by_url: define("Read one saved source, with its detail.", { url }, ({ url }, { workspace }) => {
    const saved = readSources(workspace).get(url);
    return saved ? `${describe(url, saved)}\nDetail: ${saved.detail}` : unknown(url);
  }),

  search_high_light_key: define(
    "Add key terms to a saved source.",
    { url, keys: z.array(z.string()) },
    ({ url, keys }, { workspace }) => {
      const saved = readSources(workspace).get(url);
      if (!saved) return unknown(url);
      saveSource(workspace, url, { ...saved, highlight_keys: [...new Set([...saved.highlight_keys, ...keys])] });
      return `Added the terms to ${url}.`;
    },
  ),
};

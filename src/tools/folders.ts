import { lstatSync, mkdirSync, type Stats } from "node:fs";
import { cp, rename, rm } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { z } from "zod";
import { count, type Definition, define, flag, pathArgument, type ToolModule } from "./definition.js";
import { ATTACHMENTS, type Entry, isWithin } from "./workspace.js";

const DESCRIBED_DEPTH = 8;

function statsOf(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}

function typeOf(stats: Stats): string {
  return stats.isDirectory() ? "directory" : stats.isSymbolicLink() ? "link" : "file";
}

function describe({ absolute, stats, depth }: Entry): Record<string, unknown> {
  const size = stats.isFile() ? stats.size : null;
  return { name: basename(absolute), absolute_path: absolute, type: typeOf(stats), size, depth };
}

async function first(limit: number, walk: AsyncIterable<Entry>): Promise<{ found: Entry[]; truncated: boolean }> {
  const found: Entry[] = [];
  for await (const entry of walk) {
    if (found.length === limit) return { found, truncated: true };
    found.push(entry);
  }
  return { found, truncated: false };
}

function transfer(operation: "rename" | "move" | "copy", description: string): Definition {
  const shape = { src: pathArgument, dst: pathArgument.describe("The whole new path."), overwrite: flag(false) };
  return define(description, shape, async ({ src, dst, overwrite }, { workspace }) => {
    const from = operation === "copy" ? workspace.resolve(src) : workspace.resolveEntry(src);
    const to = workspace.resolveEntry(dst);
    const stats = statsOf(from);
    if (!stats) throw new Error(`There is no "${src}" in the workspace.`);
    if (isWithin(from, to) || isWithin(to, from))
      throw new Error(`"${src}" and "${dst}" overlap. Nothing was changed.`);
    if (statsOf(to) && !overwrite) throw new Error(`"${dst}" exists. Set overwrite to replace it.`);
    if (operation === "copy" && !stats.isDirectory()) workspace.resolveFile(src);
    await rm(to, { recursive: true, force: true });
    mkdirSync(dirname(to), { recursive: true });
    if (operation === "copy") {
      // A copy of a hard link would be an ordinary file, with content that may be from outside.
      const filter = (path: string): boolean => !statsOf(path)?.isFile() || statsOf(path)?.nlink === 1;
      await cp(from, to, { recursive: true, verbatimSymlinks: true, filter });
    } else await rename(from, to);
    return { path: workspace.relative(to), source: workspace.relative(from), operation };
  });
}

export const folderTools: ToolModule = {
  describe_available_files: define(
    "List the files of the workspace, with those that people have uploaded.",
    { recursive: flag(true), limit: count(200), include_hidden: flag(false) },
    async ({ recursive, limit, include_hidden: hidden }, { workspace }) => {
      const maxDepth = recursive ? DESCRIBED_DEPTH : 1;
      const { found, truncated } = await first(limit, workspace.walk(".", { maxDepth, hidden }));
      const files = found.map((entry) => {
        const source = entry.path.startsWith(`${ATTACHMENTS}/`) ? "attachment" : "workspace";
        return { id: entry.path, path: entry.path, source, ...describe(entry) };
      });
      return { truncated, files };
    },
  ),

  list_directory: define(
    "List what is in a folder.",
    {
      path: z.string().max(4096).default("."),
      recursive: flag(false),
      max_depth: count(3),
      include_hidden: flag(false),
      limit: count(500),
    },
    async ({ path, recursive, max_depth, include_hidden: hidden, limit }, { workspace }) => {
      const folder = workspace.resolve(path);
      if (!statsOf(folder)?.isDirectory()) throw new Error(`There is no folder "${path}" in the workspace.`);
      const maxDepth = recursive ? max_depth : 1;
      const { found, truncated } = await first(limit, workspace.walk(folder, { maxDepth, hidden }));
      const entries = found.map((entry) => ({
        ...describe(entry),
        relative_path: entry.path,
        modified_ts: entry.stats.mtimeMs / 1000,
      }));
      return { directory: workspace.relative(folder), truncated, recursive, entries };
    },
  ),

  create_folder: define(
    "Make a folder.",
    { path: pathArgument, parents: flag(true), exist_ok: flag(true) },
    ({ path, parents, exist_ok }, { workspace }) => {
      const folder = workspace.resolve(path);
      const old = statsOf(folder);
      if (old && !(exist_ok && old.isDirectory())) throw new Error(`"${path}" exists already.`);
      if (!old) mkdirSync(workspace.resolveWritable(path), { recursive: parents });
      return { path: workspace.relative(folder), absolute_path: folder, created: !old };
    },
  ),

  delete_path: define(
    "Delete a file, or with recursive a folder.",
    { path: pathArgument, recursive: flag(false), missing_ok: flag(false) },
    async ({ path, recursive, missing_ok }, { workspace }) => {
      const entry = workspace.resolveEntry(path);
      const stats = statsOf(entry);
      const place = { path: workspace.relative(entry), absolute_path: entry };
      if (!stats && missing_ok) return { ...place, deleted: false, reason: "missing" };
      if (!stats) throw new Error(`There is no "${path}" in the workspace.`);
      if (stats.isDirectory() && !recursive) throw new Error(`"${path}" is a folder. Set recursive to delete it.`);
      await rm(entry, { recursive: true });
      return { ...place, deleted: true, type: typeOf(stats) };
    },
  ),

  rename_path: transfer("rename", "Rename a file or folder."),
  move_path: transfer("move", "Move a file or folder."),
  copy_path: transfer("copy", "Copy a file or folder."),
};

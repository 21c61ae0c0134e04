import { lstatSync, mkdirSync, readFileSync, realpathSync, type Stats } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { formatBytes } from "../base/limits.js";
import { replaceFile } from "../base/replace-file.js";

/** The folder of a workspace that holds what people attached to the task and to their replies. */
export const ATTACHMENTS = "attachments";
export const MOST_FILE_BYTES = 10 * 1024 * 1024;

export interface Entry {
  /** From the workspace's root, with `/` between its parts. */
  path: string;
  absolute: string;
  /** Of the entry itself: a link is not followed. */
  stats: Stats;
  /** 1 for what is directly in the folder that is walked. */
  depth: number;
}

interface WalkOptions {
  maxDepth?: number;
  hidden?: boolean;
  /** Leaves out an entry, and all that is under it. */
  skip?(path: string): boolean;
}

/**
 * A folder that no path leads out of. Every path that a model names goes through here, and callers use only the real
 * path that comes back. Reads and writes are synchronous, so that parallel agents cannot lose each other's changes.
 */
export class Workspace {
  readonly root: string;

  constructor(folder: string) {
    mkdirSync(folder, { recursive: true });
    this.root = realpathSync.native(folder);
  }

  /** Where the path really leads, whether or not anything is there yet. */
  resolve(path: string): string {
    const real = realPath(resolve(this.root, path));
    if (real !== undefined && isWithin(this.root, real)) return real;
    throw new Error(`"${path}" leads outside the workspace. Use a path inside it.`);
  }

  /** The entry to remove or move. If it is a link, this is the link and not its target. */
  resolveEntry(path: string): string {
    const whole = resolve(this.root, path);
    if (realPath(whole) === this.root) return this.checkWritable(this.root);
    return this.checkWritable(join(this.resolve(dirname(whole)), basename(whole)));
  }

  resolveWritable(path: string): string {
    return this.checkWritable(this.resolve(path));
  }

  /** A pipe would block the reader for ever, and a hard link may be another name for a file outside. */
  resolveFile(path: string): string {
    const file = this.resolve(path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats) throw new Error(`There is no file "${path}" in the workspace.`);
    if (!stats.isFile()) throw new Error(`"${path}" is not a file.`);
    if (stats.nlink > 1) throw new Error(`"${path}" is a hard link, which may lead outside the workspace.`);
    return file;
  }

  relative(absolute: string): string {
    return relative(this.root, absolute).replaceAll(sep, "/") || ".";
  }

  has(path: string): boolean {
    return lstatSync(this.resolve(path), { throwIfNoEntry: false }) !== undefined;
  }

  read(path: string, mostBytes = MOST_FILE_BYTES): Buffer {
    const file = this.resolveFile(path);
    if (lstatSync(file).size > mostBytes) throw overLimit(path, mostBytes);
    return readFileSync(file);
  }

  /** Gives the real path. The file is replaced and not written into, so a hard link's other names keep their content. */
  write(path: string, data: string | Uint8Array): string {
    const file = this.resolveWritable(path);
    if (Buffer.byteLength(data) > MOST_FILE_BYTES) throw overLimit(path, MOST_FILE_BYTES);
    const old = lstatSync(file, { throwIfNoEntry: false });
    if (old?.isDirectory()) throw new Error(`"${path}" is a folder.`);
    replaceFile(file, data, old?.mode);
    return file;
  }

  /** Depth first, by name and ignoring case. Links are listed and never followed. */
  async *walk(path: string, options: WalkOptions = {}, depth = 1): AsyncGenerator<Entry> {
    const { maxDepth = Number.POSITIVE_INFINITY, hidden = false, skip } = options;
    const folder = this.resolve(path);
    const names = (await readdir(folder)).filter((name) => hidden || !name.startsWith("."));
    for (const name of names.sort((a, b) => a.localeCompare(b, "en", { sensitivity: "accent" }))) {
      const absolute = join(folder, name);
      // Running code may remove an entry at any moment.
      const stats = await lstat(absolute).catch(() => undefined);
      if (!stats || skip?.(this.relative(absolute))) continue;
      yield { path: this.relative(absolute), absolute, stats, depth };
      if (stats.isDirectory() && depth < maxDepth) yield* this.walk(absolute, options, depth + 1);
    }
  }

  private checkWritable(absolute: string): string {
    if (absolute === this.root) throw new Error("That is the workspace itself. Name something inside it.");
    if (this.relative(absolute).split("/")[0]?.toLowerCase() !== ATTACHMENTS) return absolute;
    throw new Error(`"${ATTACHMENTS}" holds people's uploads, which cannot be changed. Copy the file elsewhere first.`);
  }
}

/** True of the folder itself too. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Undefined behind a broken link, since writing through one would make a file wherever it points. */
export function realPath(path: string): string | undefined {
  const missing: string[] = [];
  let existing = path;
  while (!exists(existing) && existing !== dirname(existing)) {
    missing.unshift(basename(existing));
    existing = dirname(existing);
  }
  try {
    return join(realpathSync.native(existing), ...missing);
  } catch {
    return undefined;
  }
}

function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}

function overLimit(path: string, mostBytes: number): Error {
  return new Error(`"${path}" is over the limit of ${formatBytes(mostBytes)}.`);
}

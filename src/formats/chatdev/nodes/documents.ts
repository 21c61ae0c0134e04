import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { decodeText } from "../../../base/decode-text.js";
import { HandraiseError } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { parseJson } from "../../../base/parse-json.js";
import { replaceFile } from "../../../base/replace-file.js";
import { displayPath } from "../../../documents/problems.js";
import { isBinary } from "../../../tools/search.js";
import { MOST_FILE_BYTES, Workspace } from "../../../tools/workspace.js";
import { stripInvalidUnicode } from "../message.js";
import type { FileSource } from "../workflow/model.js";

const PASSAGE_LENGTH = 500;
const OVERLAP = 50;
const MOST_PASSAGES = 20_000;

export interface Passage {
  text: string;
  /** When its file was last changed. */
  at: number;
  vector?: Float32Array;
}

/** The text files of a `file` memory as they are now, in overlapping passages that each name their file. */
export async function passagesOf(sources: readonly FileSource[]): Promise<Passage[]> {
  const passages: Passage[] = [];
  for (const source of sources) {
    for await (const { name, file } of filesOf(source)) {
      const { size, mtimeMs } = statSync(file);
      const bytes = size <= MOST_FILE_BYTES ? await readFile(file) : undefined;
      if (!bytes || isBinary(bytes)) continue;
      for (const piece of split(decodeText(bytes))) passages.push({ text: `[${name}] ${piece}`, at: mtimeMs });
      if (passages.length <= MOST_PASSAGES) continue;
      const message = `${displayPath(source.path)} takes a memory over ${MOST_PASSAGES} passages. Narrow its "file_types".`;
      throw new HandraiseError("too_large", message);
    }
  }
  return passages;
}

async function* filesOf({ path, types, recursive }: FileSource): AsyncGenerator<{ name: string; file: string }> {
  const stats = statSync(path, { throwIfNoEntry: false });
  const isWanted = (name: string): boolean =>
    types.length === 0 || types.some((type) => name.toLowerCase().endsWith(type));
  if (stats?.isFile() && isWanted(path)) yield { name: basename(path), file: path };
  if (!stats?.isDirectory()) return;
  for await (const entry of new Workspace(path).walk(".", { maxDepth: recursive ? undefined : 1 })) {
    if (entry.stats.isFile() && isWanted(entry.path)) yield { name: entry.path, file: entry.absolute };
  }
}

/** A passage ends with a sentence or a line, where one ends in its second half. */
function* split(text: string): Generator<string> {
  for (let start = 0; ; ) {
    const window = text.slice(start, start + PASSAGE_LENGTH);
    const isLast = start + PASSAGE_LENGTH >= text.length;
    const sentence = /^.*[.!?。！？\n]/s.exec(window)?.[0] ?? "";
    const piece = isLast || sentence.length < PASSAGE_LENGTH / 2 ? window : sentence;
    if (piece.trim() !== "") yield stripInvalidUnicode(piece.trim());
    if (isLast) return;
    start += piece.length - OVERLAP;
  }
}

/** Gives the passages their vectors, and embeds only those whose text is not in the cache under `key`. */
export async function withVectors(
  passages: readonly Passage[],
  { folder, key }: { folder: string; key: string },
  embed: (texts: string[]) => Promise<Float32Array[] | undefined>,
): Promise<Passage[]> {
  const file = join(folder, `${sha256(key)}.json`);
  const saved = parseJson(await readFile(file, "utf8").catch(() => "{}")) as Record<string, string> | undefined;
  const all = passages.map((passage): Passage => {
    const stored = saved?.[sha256(passage.text)];
    return {
      ...passage,
      vector: stored ? new Float32Array(Uint8Array.from(Buffer.from(stored, "base64")).buffer) : undefined,
    };
  });
  const fresh = all.filter(({ vector }) => !vector);
  const vectors = fresh.length > 0 ? await embed(fresh.map(({ text }) => text)) : undefined;
  if (!vectors) return all;
  for (const [index, passage] of fresh.entries()) passage.vector = vectors[index];
  const entries = all.map(({ text, vector }) => [
    sha256(text),
    vector && Buffer.from(vector.buffer).toString("base64"),
  ]);
  replaceFile(file, JSON.stringify(Object.fromEntries(entries)));
  return all;
}

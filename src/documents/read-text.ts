import { closeSync, openSync, readSync } from "node:fs";
import { decodeText } from "../base/decode-text.js";
import { type ErrorCode, HandraiseError, messageOf } from "../base/errors.js";
import { DEFAULT_LIMITS, formatBytes } from "../base/limits.js";
import { displayPath } from "./problems.js";

export const MAX_FILE_BYTES = DEFAULT_LIMITS.flowFile;
const CHUNK_BYTES = 64 * 1024;

export interface ReadOptions {
  readonly maxBytes?: number;
  /** The code of the error for a file that is missing, unreadable or malformed. Default: `invalid_flow`. */
  readonly code?: ErrorCode;
}

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file. Check the path.",
  ENOTDIR: "there is no such file. Check the path.",
  EISDIR: "it is a folder. Name a file in it.",
  EACCES: "permission was denied. Check the file's owner and mode.",
};

/** Reads and decodes a text file, and stops reading once it is past the limit. */
export function readText(file: string, { maxBytes = MAX_FILE_BYTES, code = "invalid_flow" }: ReadOptions = {}): string {
  let bytes: Buffer;
  try {
    bytes = readUpTo(file, maxBytes + 1);
  } catch (error) {
    const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new HandraiseError(code, `Cannot read ${displayPath(file)}: ${reason}`, { cause: error });
  }
  if (bytes.length > maxBytes) {
    throw new HandraiseError("too_large", `${displayPath(file)} is over the limit of ${formatBytes(maxBytes)} a file.`);
  }
  const text = decodeText(bytes);
  if (text.includes("\0")) {
    throw new HandraiseError(code, `${displayPath(file)} is not a text file. Save it as plain text in UTF-8.`);
  }
  return text;
}

/** In chunks, because a pipe has no size to ask for. */
function readUpTo(file: string, limit: number): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const chunks: Buffer[] = [];
    for (let total = 0; total < limit; ) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const count = readSync(descriptor, chunk);
      if (count === 0) break;
      chunks.push(chunk.subarray(0, count));
      total += count;
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}

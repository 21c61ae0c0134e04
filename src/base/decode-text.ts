import iconv from "iconv-lite";
import { chardet } from "jschardet";

/** Each further legacy encoding that the detector may choose makes it misread some short Windows-1252 files. */
const ENCODINGS = ["ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "windows-1252", "gb18030"];

export function encodingOf(bytes: Uint8Array): string {
  return chardet.detect(bytes, { includeEncodings: ENCODINGS, maxBytes: Number.MAX_SAFE_INTEGER }).encoding ?? "utf-8";
}

/** Text as editors and spreadsheets save it, with no byte order mark and `\n` line ends. */
export function decodeText(bytes: Uint8Array): string {
  return iconv
    .decode(bytes, encodingOf(bytes))
    .replace(/^\ufeff+/, "")
    .replace(/\r+\n|\r+/g, (ends) => (ends.endsWith("\n") ? "\n" : "\n".repeat(ends.length)));
}

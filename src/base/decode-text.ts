import { isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { chardet } from "jschardet";

/** Each further legacy encoding that the detector may choose makes it misread some short Windows-1252 files. */
const ENCODINGS = ["ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "windows-1252", "gb18030"];

export function encodingOf(bytes: Uint8Array): string {
  // The detector takes longer to start than Node does. UTF-16 can be valid UTF-8 too, but has zero bytes.
  if (isUtf8(bytes) && !bytes.includes(0)) return "utf-8";
  return chardet.detect(bytes, { includeEncodings: ENCODINGS, maxBytes: Number.MAX_SAFE_INTEGER }).encoding ?? "utf-8";
}

/** Text as editors and spreadsheets save it, with no byte order mark and `\n` line ends. */
export function decodeText(bytes: Uint8Array): string {
  return iconv
    .decode(bytes, encodingOf(bytes))
    .replace(/^\ufeff+/, "")
    .replace(/\r+\n|\r+/g, (ends) => (ends.endsWith("\n") ? "\n" : "\n".repeat(ends.length)));
}

import iconv from "iconv-lite";
import { chardet } from "jschardet";

/** Each further legacy encoding that the detector may choose makes it misread some short Windows-1252 files. */
const ENCODINGS = ["ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "windows-1252", "gb18030"];

/** Text as editors and spreadsheets save it, with no byte order mark and `\n` line ends. */
export function decodeText(bytes: Uint8Array): string {
  const { encoding } = chardet.detect(bytes, { includeEncodings: ENCODINGS, maxBytes: Number.MAX_SAFE_INTEGER });
  return iconv
    .decode(bytes, encoding ?? "utf-8")
    .replace(/^\ufeff+/, "")
    .replace(/\r+\n|\r+/g, (ends) => (ends.endsWith("\n") ? "\n" : "\n".repeat(ends.length)));
}

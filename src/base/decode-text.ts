/** Windows-1252 is Latin-1 but for bytes 0x80 to 0x9f, and some Node versions decode it as plain Latin-1. */
const WINDOWS_1252_HIGH = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
const SAMPLE_BYTES = 2048;

/** Text as editors save it (UTF-8, UTF-16 or Windows-1252), with no byte order mark and `\n` line ends. */
export function decodeText(bytes: Uint8Array): string {
  return decode(bytes)
    .replace(/^\ufeff+/, "")
    .replace(/\r+\n|\r+/g, (ends) => (ends.endsWith("\n") ? "\n" : "\n".repeat(ends.length)));
}

function decode(bytes: Uint8Array): string {
  const wide = utf16Order(bytes);
  if (wide) return new TextDecoder(wide).decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return decodeLines(Buffer.from(bytes).toString("latin1"));
  }
}

/** Line by line, so that one line pasted from a legacy file does not garble the accents of the others. */
function decodeLines(raw: string): string {
  const utf8 = new TextDecoder("utf-8");
  return raw.replace(/^\xef\xbb\xbf/, "").replace(/[^\r\n]+/g, (line) => {
    const text = utf8.decode(Buffer.from(line, "latin1"));
    if (!text.includes("\ufffd")) return text;
    return line.replace(/[\x80-\x9f]/g, (byte) => WINDOWS_1252_HIGH.charAt(byte.charCodeAt(0) - 0x80));
  });
}

/** Without a byte order mark, UTF-16 shows in the zero half of each ASCII character. */
function utf16Order(bytes: Uint8Array): "utf-16le" | "utf-16be" | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  let evenZeros = 0;
  let oddZeros = 0;
  sample.forEach((byte, index) => {
    if (byte !== 0) return;
    if (index % 2 === 0) evenZeros++;
    else oddZeros++;
  });
  if (Math.abs(evenZeros - oddZeros) * 16 <= sample.length) return undefined;
  return oddZeros > evenZeros ? "utf-16le" : "utf-16be";
}

// Controls other than tab and newline, lone surrogates, and the marks that reorder text on screen.
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;
// Tag characters spell out text that is not drawn. Their one fair use is in the flag of a region, such as Wales.
const HIDDEN_TEXT = /[\u{e0000}-\u{e007f}](?<!\u{1f3f4}[\u{e0000}-\u{e007f}]{1,7})/gu;

/** Text that a terminal shows and does not act on. What is taken out stays visible, as an escape. */
export function printable(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNPRINTABLE, escapeCharacter)
    .replace(HIDDEN_TEXT, (tag) => tag.split("").map(escapeCharacter).join(""));
}

export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** One printable line of at most `width` characters. */
export function oneLine(text: string, width: number): string {
  const characters = [
    ...printable(
      text
        .slice(0, width * 8)
        .replace(/\s+/g, " ")
        .trim(),
    ),
  ];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}

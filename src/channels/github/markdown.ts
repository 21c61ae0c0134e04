import type { Paragraph } from "../shared/paragraphs.js";

/** Begins all that this channel posts. The token may be a person's own, so the author does not tell. */
export const OUR_MARK = "<!-- handraise -->";

/** Inside code, GitHub reads no markup, mentions nobody and links to no issue. So all text is code. */
export function markdownOf(paragraphs: Paragraph[], login: string | undefined): string {
  return [OUR_MARK, ...(login ? [`@${login}`] : []), ...paragraphs.map(draw)].join("\n\n");
}

/** A title has no code to shelter in. */
export function inertTitle(title: string): string {
  return title.replaceAll("@", "＠").replaceAll("`", "ˋ");
}

function draw({ kind, text }: Paragraph): string {
  if (kind === "link") return `<${text}>`;
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  // A span wraps and a block does not, but only a block keeps white space.
  if (kind !== "code" && longest === 0 && !/\n| {2}/.test(text))
    return `${kind === "heading" ? "### " : ""}\` ${text} \``;
  const fence = "`".repeat(Math.max(3, longest + 1));
  return `${fence}\n${text}\n${fence}`;
}

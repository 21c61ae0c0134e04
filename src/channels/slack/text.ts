import type { ContextBlock, PlainTextElement, RichTextBlock, SectionBlock } from "@slack/web-api";
import { printable } from "../../base/printable.js";
import { truncate } from "../shared/wording.js";

/** The three characters that Slack reads as control. Escaped, they can neither mention nor link. */
export function escapeText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** The longest start of the text that fits in `most` characters once it is escaped. */
export function fitting(text: string, most: number): string {
  let size = 0;
  let length = 0;
  for (const character of truncate(text, most)) {
    size += escapeText(character).length;
    if (size > most) break;
    length += character.length;
  }
  return text.slice(0, length);
}

/** Escaped, and cut with a mark where it is too long. */
export function fit(text: string, most: number): string {
  const shown = printable(text.slice(0, most + 1)).trim() || "(blank)";
  const isWhole = text.length <= most && fitting(shown, most) === shown;
  return isWhole ? escapeText(shown) : `${escapeText(fitting(shown, most - 1))}…`;
}

/** Plain text shows `*`, `_` and backticks as they are, so that what is shown is what was asked. */
export function plainText(text: string, most: number): PlainTextElement {
  return { type: "plain_text", text: fit(text, most), emoji: false };
}

export function section(text: string, most: number): SectionBlock {
  return { type: "section", text: plainText(text, most) };
}

/** Text that is known to fit, with the white space at its ends. */
export function verbatim(text: string): SectionBlock {
  return { type: "section", text: { type: "plain_text", text: escapeText(text), emoji: false } };
}

/** In a fixed-width font, with its indentation. Rich text is never parsed, so nothing in it is escaped. */
export function preformatted(text: string): RichTextBlock {
  return { type: "rich_text", elements: [{ type: "rich_text_preformatted", elements: [{ type: "text", text }] }] };
}

/** A line of our own words, with a link if there is one. */
export function note(text: string, link?: { url: string; label: string }): ContextBlock {
  const linked = link ? ` <${escapeText(link.url)}|${link.label}>` : "";
  return { type: "context", elements: [{ type: "mrkdwn", text: (escapeText(text) + linked).trim(), verbatim: true }] };
}

/** The top-level fields of a message: its text for notifications, with nothing parsed or unfurled. */
export function unparsedText(text: string): {
  text: string;
  mrkdwn: false;
  parse: "none";
  unfurl_links: false;
  unfurl_media: false;
} {
  return { text: fit(text, 1000), mrkdwn: false, parse: "none", unfurl_links: false, unfurl_media: false };
}

/** Words that hide an address keep it. Slack also links an address that was typed, and labels it with what was typed. */
function linkText(target: string, label: string | undefined): string {
  if (!label) return target;
  // The name of a channel, such as #approved, is not the word itself.
  if (target.startsWith("#")) return `#${label}`;
  const address = /^[a-z][a-z\d+.-]*:(?:\/\/)?(.*)/i.exec(target)?.[1];
  return address === undefined || address === label || target === label ? label : `${label} (${target})`;
}

/** The text as the person typed it, without the markup that Slack adds. */
export function fromMrkdwn(text: string): string {
  return text
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => linkText(target, label))
    .replace(/:(?:\+1|thumbsup):(?::skin-tone-\d:)?/g, "👍")
    .replace(/:(?:-1|thumbsdown):(?::skin-tone-\d:)?/g, "👎")
    .replaceAll(":white_check_mark:", "✅")
    .replaceAll(":x:", "❌")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
}

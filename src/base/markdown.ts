// The inbox's bundle holds this file too, so it imports nothing that needs Node.
import { Lexer, type Token, Tokenizer, type Tokens } from "marked";
import { printable } from "./printable.js";

// How Markdown is read for a reviewer, who approves all of the content and so must see all of it.

const LONGEST = 100_000;
/** The parser takes quadratic time over a paragraph that is full of unmatched marks. */
const MOST_MARKS_IN_PARAGRAPH = 2000;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };

/** The parser would drop a link definition that repeats a name, so they all stay ordinary text. */
class WithoutDefinitions extends Tokenizer {
  override def(): undefined {}
}

/** Undefined for a text that would be slow to parse, which is shown as it is. */
export function markdownTokens(text: string): Token[] | undefined {
  const isTangled = (paragraph: string): boolean => paragraph.split(/[*_~[`<>]/).length > MOST_MARKS_IN_PARAGRAPH;
  if (text.length > LONGEST || text.split("\n\n").some(isTangled)) return undefined;
  return Lexer.lex(printable(text), { gfm: true, breaks: true, tokenizer: new WithoutDefinitions() });
}

/** Marks that belong to the text, as in 5*3*2, 2~3 or __init__. Drawn as emphasis, 5*3*2 would read 532. */
export function isAccident({ type, raw }: Token, before?: Token, after?: Token): boolean {
  if (type !== "em" && type !== "strong" && type !== "del") return false;
  const neighbours = `${before?.raw.at(-1) ?? ""}${after?.raw[0] ?? ""}`;
  return /[a-z0-9/]/i.test(neighbours) || /^(__\w+__$|~[^~])/.test(raw);
}

export function decodeEntities(text: string): string {
  return text.replace(/&(#?\w+);/g, (entity, name: string) =>
    Object.hasOwn(ENTITIES, name) ? (ENTITIES[name] as string) : entity,
  );
}

/** The parser drops the cells that have no column, so such a table is shown as its source. */
export function hasExtraCells({ header, raw }: Tokens.Table): boolean {
  const widthOf = (line: string): number =>
    line
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/).length;
  return raw.split("\n").some((line) => widthOf(line) > header.length);
}

/**
 * Where a link leads, if that is the web or mail. The `note` says so beside the link, and is empty where its words are an
 * address that plainly starts with that host.
 */
export function linkTargetOf({
  href,
  text,
  title,
  raw,
}: Tokens.Link | Tokens.Image): { href: string; note: string } | undefined {
  if (!/^(https?|mailto):/i.test(href) || !URL.canParse(href)) return undefined;
  const url = new URL(href);
  const isPlain = url.protocol === "mailto:" || `${text.replace(/^https?:\/\//, "")}/`.startsWith(`${url.host}/`);
  const isBare = (raw === text || href === text) && isPlain && !title;
  return { href: url.href, note: isBare ? "" : [url.host || url.pathname, title].filter(Boolean).join(", ") };
}

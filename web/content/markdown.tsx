import { ImageOff } from "lucide-react";
import { Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { printable } from "../../src/base/printable.js";
import { keyed, Scroller } from "../ui/bits.js";
import { Code } from "./code.js";
import { isInlineImage, Source, Text } from "./text.js";

// Tokens become React elements, and never HTML. What Markdown would hide, such as a comment, is shown as text:
// a reviewer approves all of the content, and so must see all of it.

const LONGEST = 100_000;
/** The parser takes quadratic time over a paragraph that is full of unmatched marks. */
const MOST_MARKS_IN_PARAGRAPH = 2000;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };

/** The parser would drop a link definition that repeats a name, so they all stay ordinary text. */
class WithoutDefinitions extends Tokenizer {
  override def(): undefined {}
}

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const isTangled = (paragraph: string): boolean => paragraph.split(/[*_~[`<>]/).length > MOST_MARKS_IN_PARAGRAPH;
  if (text.length > LONGEST || text.split("\n\n").some(isTangled)) return <Text>{text}</Text>;
  const tokens = Lexer.lex(printable(text), { gfm: true, breaks: true, tokenizer: new WithoutDefinitions() });
  return <div className="prose">{draw(tokens)}</div>;
});

function draw(tokens: readonly Token[]): ReactNode {
  return keyed(tokens).map(([key, token]) => (
    <Fragment key={key}>
      {isAccident(token, tokens[key - 1], tokens[key + 1]) ? token.raw : drawOne(token as MarkedToken)}
    </Fragment>
  ));
}

/** Marks that belong to the text, as in 5*3*2, 2~3 or __init__. Drawn as emphasis, 5*3*2 would read 532. */
function isAccident({ type, raw }: Token, before?: Token, after?: Token): boolean {
  if (type !== "em" && type !== "strong" && type !== "del") return false;
  const neighbours = `${before?.raw.at(-1) ?? ""}${after?.raw[0] ?? ""}`;
  return /[a-z0-9/]/i.test(neighbours) || /^(__\w+__$|~[^~])/.test(raw);
}

function drawOne(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "space":
      return null;
    case "text":
      return token.tokens ? draw(token.tokens) : token.raw.replace(/&(#?\w+);/g, decoded);
    case "escape":
      // The backslash may be part of a path or a command.
      return token.raw;
    case "paragraph":
      return <p dir="auto">{draw(token.tokens)}</p>;
    case "heading":
      // The page's own headings come first.
      return createElement("h3", { className: `level-${token.depth}`, dir: "auto" }, draw(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return createElement(token.type, null, draw(token.tokens));
    case "br":
    case "hr":
      return createElement(token.type);
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      if (!/^[\w+#-]{0,16}$/.test(token.lang ?? "")) return <Source value={token.raw} />;
      return token.lang ? <Code text={token.text} language={token.lang} /> : <Source value={token.text} />;
    case "list":
      return createElement(token.ordered ? "ol" : "ul", null, draw(token.items));
    case "list_item":
      return drawItem(token);
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return drawTable(token);
    case "link":
      return drawLink(token, draw(token.tokens));
    case "image":
      return drawImage(token);
    default:
      return <code className="raw">{token.raw}</code>;
  }
}

function decoded(entity: string, name: string): string {
  return Object.hasOwn(ENTITIES, name) ? (ENTITIES[name] as string) : entity;
}

/** It keeps its own number, and its sign: a list may be a diff, or name clauses 4 and 9. */
function drawItem({ raw, tokens }: Tokens.ListItem): ReactNode {
  const [, number, sign] = /^\s*(?:(\d+)|([+-]))/.exec(raw) ?? [];
  return (
    <li value={number} style={{ listStyleType: sign && `"${sign === "-" ? "–" : sign} "` }}>
      {draw(tokens)}
    </li>
  );
}

function drawTable({ header, rows, raw }: Tokens.Table): ReactNode {
  const widthOf = (line: string): number =>
    line
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/).length;
  // The parser drops the cells that have no column.
  if (raw.split("\n").some((line) => widthOf(line) > header.length)) return <Source value={raw} />;
  const drawRow = (cells: Tokens.TableCell[], tag: "th" | "td"): ReactNode =>
    cells.map(({ tokens, align }, key) => createElement(tag, { key, style: { textAlign: align } }, draw(tokens)));
  return (
    <Scroller>
      <table>
        <thead>
          <tr>{drawRow(header, "th")}</tr>
        </thead>
        <tbody>
          {keyed(rows).map(([key, cells]) => (
            <tr key={key}>{drawRow(cells, "td")}</tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

/** A link shows where it leads, unless its words are an address that plainly starts with that host. */
function drawLink({ href, text, title, raw }: Tokens.Link | Tokens.Image, label: ReactNode): ReactNode {
  const url = /^(https?|mailto):/i.test(href) && URL.canParse(href) ? new URL(href) : undefined;
  if (!url) return <code className="raw">{raw}</code>;
  const isPlain = url.protocol === "mailto:" || `${text.replace(/^https?:\/\//, "")}/`.startsWith(`${url.host}/`);
  const isBare = (raw === text || href === text) && isPlain && !title;
  return (
    <>
      <a href={url.href} target="_blank" rel="noopener noreferrer">
        {label}
      </a>
      {!isBare && <span className="muted"> ({[url.host || url.pathname, title].filter(Boolean).join(", ")})</span>}
    </>
  );
}

function drawImage(token: Tokens.Image): ReactNode {
  if (isInlineImage(token.href)) {
    return (
      <>
        <img src={token.href} alt={token.text} />
        <small>
          {token.text} {token.title}
        </small>
      </>
    );
  }
  return (
    <span className="blocked-image">
      <ImageOff /> Image not loaded: {drawLink(token, token.text || "open it")}
    </span>
  );
}

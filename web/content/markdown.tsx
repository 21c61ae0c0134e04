import { ImageOff } from "lucide-react";
import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { decodeEntities, hasExtraCells, isAccident, linkTargetOf, markdownTokens } from "../../src/base/markdown.js";
import { keyed, Scroller } from "../ui/bits.js";
import { Code } from "./code.js";
import { isInlineImage, Source, Text } from "./text.js";

// Tokens become React elements, and never HTML. What Markdown would hide, such as a comment, is shown as text:
// a reviewer approves all of the content, and so must see all of it.

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const tokens = markdownTokens(text);
  return tokens ? <div className="prose">{draw(tokens)}</div> : <Text>{text}</Text>;
});

function draw(tokens: readonly Token[]): ReactNode {
  return keyed(tokens).map(([key, token]) => (
    <Fragment key={key}>
      {isAccident(token, tokens[key - 1], tokens[key + 1]) ? token.raw : drawOne(token as MarkedToken)}
    </Fragment>
  ));
}

function drawOne(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "space":
      return null;
    case "text":
      return token.tokens ? draw(token.tokens) : decodeEntities(token.raw);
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
      return hasExtraCells(token) ? <Source value={token.raw} /> : drawTable(token);
    case "link":
      return drawLink(token, draw(token.tokens));
    case "image":
      return drawImage(token);
    default:
      return <code className="raw">{token.raw}</code>;
  }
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

function drawTable({ header, rows }: Tokens.Table): ReactNode {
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

function drawLink(token: Tokens.Link | Tokens.Image, label: ReactNode): ReactNode {
  const target = linkTargetOf(token);
  if (!target) return <code className="raw">{token.raw}</code>;
  return (
    <>
      <a href={target.href} target="_blank" rel="noopener noreferrer">
        {label}
      </a>
      {target.note && <span className="muted"> ({target.note})</span>}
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

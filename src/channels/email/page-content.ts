import { html } from "hono/html";
import type { MarkedToken, Token, Tokens } from "marked";
import { labelOf } from "../../base/label.js";
import { decodeEntities, hasExtraCells, isAccident, linkTargetOf, markdownTokens } from "../../base/markdown.js";
import { printable } from "../../base/printable.js";
import { type Json, toPlainJson } from "../../base/values.js";
import type { ShownValue } from "../../questions/briefing.js";
import type { Html } from "./templates.js";

/** Each level is indented, and a phone has room for few. */
const DEEPEST = 4;
const LONGEST_DRAWN = 200_000;

/** Data as labelled fields, Markdown as it reads, and anything else as it is. As in the inbox, nothing is left out. */
export function drawContent({ type, text, value }: ShownValue): Html {
  const tokens = type === "markdown" ? markdownTokens(text) : undefined;
  if (tokens) return html`<div class="content">${draw(tokens)}</div>`;
  if (type === "data" && text.length <= LONGEST_DRAWN)
    return html`<div class="content">${drawData(toPlainJson(value), 0)}</div>`;
  return type === "text" ? html`<div class="content"><p class="prose">${text}</p></div>` : source(text);
}

function source(text: string): Html {
  return html`<pre>\n${text}</pre>`;
}

function drawData(value: Json, depth: number): Html {
  if (value === null) return html`<i>None</i>`;
  if (value === "" || (typeof value === "object" && Object.keys(value).length === 0)) return html`<i>Empty</i>`;
  if (typeof value === "boolean") return html`${value ? "Yes" : "No"}`;
  if (typeof value !== "object") return html`<span class="prose">${printable(String(value))}</span>`;
  if (depth > DEEPEST) return source(printable(JSON.stringify(value, null, 2)));
  if (Array.isArray(value)) return html`<ol>${value.map((item) => html`<li>${drawData(item, depth + 1)}</li>`)}</ol>`;
  const fields = Object.entries(value).map(
    ([name, field]) => html`<dt>${labelOf(name)}</dt><dd>${drawData(field, depth + 1)}</dd>`,
  );
  return html`<dl>${fields}</dl>`;
}

function draw(tokens: readonly Token[]): Html[] {
  return tokens.map((token, at) =>
    isAccident(token, tokens[at - 1], tokens[at + 1]) ? html`${token.raw}` : drawToken(token as MarkedToken),
  );
}

function drawToken(token: MarkedToken): Html {
  switch (token.type) {
    case "space":
      return html``;
    case "text":
      return html`${token.tokens ? draw(token.tokens) : decodeEntities(token.raw)}`;
    case "escape":
      return html`${token.raw}`;
    case "paragraph":
      return html`<p dir="auto">${draw(token.tokens)}</p>`;
    case "heading":
      return html`<h2 dir="auto">${draw(token.tokens)}</h2>`;
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return html`<${token.type}>${draw(token.tokens)}</${token.type}>`;
    case "br":
    case "hr":
      return html`<${token.type}>`;
    case "codespan":
      return html`<code>${token.text}</code>`;
    case "code":
      return source(/^[\w+#-]{0,16}$/.test(token.lang ?? "") ? token.text : token.raw);
    case "list":
      return html`<ul class="marked">${draw(token.items)}</ul>`;
    case "list_item":
      // It keeps its own number, and its sign: a list may be a diff, or name clauses 4 and 9.
      return html`<li><span>${/^\s*(\d+[.)]|[+-])/.exec(token.raw)?.[1] ?? "•"}</span><div>${draw(token.tokens)}</div></li>`;
    case "checkbox":
      return html`${token.checked ? "☑ " : "☐ "}`;
    case "table":
      return hasExtraCells(token) ? source(token.raw) : drawTable(token);
    case "link":
      return drawLink(token, draw(token.tokens));
    case "image":
      return html`Image not loaded: ${drawLink(token, token.text || "open it")}`;
    default:
      return html`<code class="prose">${token.raw}</code>`;
  }
}

function drawTable({ header, rows }: Tokens.Table): Html {
  const row = (cells: Tokens.TableCell[], tag: "th" | "td"): Html =>
    html`<tr>${cells.map(({ tokens }) => html`<${tag}>${draw(tokens)}</${tag}>`)}</tr>`;
  return html`<div class="scroll" tabindex="0"><table>${row(header, "th")}${rows.map((cells) => row(cells, "td"))}</table></div>`;
}

function drawLink(token: Tokens.Link | Tokens.Image, label: Html[] | string): Html {
  const target = linkTargetOf(token);
  if (!target) return html`<code>${token.raw}</code>`;
  return html`<a href="${target.href}" rel="noreferrer">${label}</a>${target.note && ` (${target.note})`}`;
}

import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import iconv from "iconv-lite";
import type { MarkedToken, Token } from "marked";
import { HandraiseError, messageOf } from "../base/errors.js";
import type { Requirement, Variables } from "./definition.js";

const FONT_VARIABLE = "HANDRAISE_PDF_FONT";
const FONTS = { body: "Helvetica", bold: "Helvetica-Bold", italic: "Helvetica-Oblique", code: "Courier" };
const MARGIN = 56;
const INDENT = 18;
const BODY_SIZE = 11;
const HEADING_SIZES = [22, 17, 14, 12];

interface Span {
  text: string;
  font: keyof typeof FONTS;
  link?: string;
}

export const PDF_WRITER: Requirement = {
  isMet() {
    try {
      return Boolean(createRequire(import.meta.url).resolve("pdfkit"));
    } catch {
      return false;
    }
  },
  advice: "the package pdfkit. Install it with: npm install pdfkit",
};

/** Markdown on A4 pages. Images are named and never fetched. */
export async function writePdf(markdown: string, variable: Variables): Promise<Buffer> {
  const [{ default: Document }, { lexer }] = await Promise.all([import("pdfkit"), import("marked")]);
  const document = new Document({ size: "A4", margin: MARGIN });
  const font = variable(FONT_VARIABLE);
  // A PDF's standard fonts have only these letters, and would print any other as nonsense.
  const unprintable = [...new Set(markdown)].filter(
    (letter) => letter !== "?" && iconv.encode(letter, "win1252")[0] === 63,
  );
  const foreign = unprintable.filter((letter) => /\p{L}/u.test(letter));
  if (!font && foreign.length > 0) {
    const advice = `Set ${FONT_VARIABLE} to a .ttf or .otf file that has them, then retry the run.`;
    const message = `The PDF needs a font with letters such as "${foreign.slice(0, 5).join("")}". ${advice}`;
    throw new HandraiseError("missing_dependency", message);
  }
  try {
    for (const [name, standard] of Object.entries(FONTS)) document.registerFont(name, font || standard).font(name);
  } catch (error) {
    throw new HandraiseError("invalid_config", `${FONT_VARIABLE} does not name a usable font: ${messageOf(error)}`);
  }
  const printable = font ? markdown : iconv.decode(iconv.encode(markdown, "win1252"), "win1252");
  writeBlocks(document, lexer(printable), MARGIN);
  document.end();
  return buffer(document);
}

function writeBlocks(document: PDFKit.PDFDocument, tokens: Token[], left: number): void {
  for (const token of tokens as MarkedToken[]) {
    if (token.type === "space" || token.type === "def") continue;
    document.fontSize(token.type === "heading" ? (HEADING_SIZES[token.depth - 1] ?? BODY_SIZE) : BODY_SIZE);
    // Room for a few lines, so that no heading or bullet is left alone at the foot of a page.
    if (document.y > document.page.maxY() - 4 * BODY_SIZE) document.addPage();
    if (token.type === "blockquote") writeBlocks(document, token.tokens, left + INDENT);
    else if (token.type === "list") {
      for (const [index, item] of token.items.entries()) {
        if (document.y > document.page.maxY() - 4 * BODY_SIZE) document.addPage();
        const bullet = token.ordered ? `${Number(token.start) + index}.` : "•";
        document.font("body").fillColor("black").text(bullet, left, document.y, { lineBreak: false });
        writeBlocks(document, item.tokens, left + INDENT);
      }
    } else if (token.type === "table") {
      const data = [token.header, ...token.rows].map((row) =>
        row.map((cell) => spansOf(cell.tokens, "body").reduce((all, { text }) => all + text, "")),
      );
      document
        .font("body")
        .fillColor("black")
        .table({ data, position: { x: left, y: document.y } });
      document.moveDown(0.6);
    } else writeSpans(document, spansOf([token], token.type === "heading" ? "bold" : "body"), left);
  }
}

function writeSpans(document: PDFKit.PDFDocument, all: Span[], left: number): void {
  const spans = all.filter(({ text }) => text !== "");
  document.x = left;
  for (const [index, { text, font, link }] of spans.entries()) {
    document.font(font).fillColor(link ? "#1a4fa0" : "black");
    document.text(text, { continued: index < spans.length - 1, link: link ?? null, lineGap: 2 });
  }
  document.moveDown(0.5);
}

function spansOf(tokens: Token[], font: Span["font"], link?: string): Span[] {
  return (tokens as MarkedToken[]).flatMap((token): Span[] => {
    if (token.type === "strong") return spansOf(token.tokens, "bold", link);
    if (token.type === "em") return spansOf(token.tokens, "italic", link);
    if (token.type === "link") return spansOf(token.tokens, font, /^https?:/.test(token.href) ? token.href : undefined);
    if (token.type === "code" || token.type === "codespan") return [{ text: token.text, font: "code", link }];
    if (token.type === "br") return [{ text: " ", font }];
    if ("tokens" in token && token.tokens) return spansOf(token.tokens, font, link);
    return "text" in token ? [{ text: token.text.replaceAll("\n", " "), font, link }] : [];
  });
}

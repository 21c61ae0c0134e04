import { soundsAgainst } from "../../replies/objections.js";
import { isAboutMail } from "./banners.js";
import { type MailContext, newText } from "./new-text.js";
import { ENDING, OPENING } from "./templates.js";
import { REPLY_TOKEN } from "./tokens.js";

/** Gateways rewrite links, and clients show them in their own ways. */
const LINK = /(?:https?:\/\/|mailto:)\S*/g;
/** A shorter line could occur further on in the mail by chance. */
const SHORTEST_DISTINCT_LINE = 16;
/** More than a few already make a reply unclear. */
const MOST_REMARKS = 200;
const LONGEST_ASIDE = 200;
const MARK = /^\s*>/;
/** A word or an amount, which is unlikely to be the end of a wrapped link. */
const WORD = /^(?:[A-Z]?[a-z']+|[A-Z']+|\d+)[.!?]*$/;

/** A text reduced to its letters, digits and emoji, which survive however a client wraps, quotes and marks it up. */
export function fingerprintOf(text: string): string {
  return text
    .replace(LINK, "")
    .replace(REPLY_TOKEN, "")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{Extended_Pictographic}?]/gu, "");
}

/**
 * What a person typed that looks like part of the quote of our mail, whose fingerprint is `sent`. Outlook marks no quoted
 * lines, and other clients mark what is typed among them, so only a comparison with the mail finds these.
 */
export function inlineRemarks(body: string, sent: string, context: MailContext): string[] {
  const lines = body.split(/\r\n?|\n/);
  const first = lines.findIndex((line) => line.includes(OPENING) || fingerprintOf(line) === fingerprintOf(OPENING));
  if (first < 0) return besideLetter(withoutIntroducedQuotes(lines, sent), sent, context);
  const opening = lines[first] ?? "";
  const { remarks, end } = withinLetter(lines.with(first, opening.replace(/[^\s>].*/, OPENING)), first, sent);
  // Where our mail is a quote within a quote, what stands around it is an earlier reply.
  if (/^\s*>\s*>/.test(opening)) return remarks;
  const around = [...lines.slice(0, first), `> ${opening.replace(OPENING, "")}`, "", ...lines.slice(end)];
  return [...remarks, ...besideLetter(around, sent, context)];
}

/** `end` is the position of the first line after the letter. */
function withinLetter(lines: string[], first: number, sent: string): { remarks: string[]; end: number } {
  const isMarked = MARK.test(lines[first] ?? "");
  // The question's own text may have a line like the ending, but ours is the last.
  const last = lines.findLastIndex((line) => line.includes(ENDING));
  const remarks: string[] = [];
  let at = 0;
  let end = first;
  let isInLink = false;
  while (end < lines.length && (last > first ? end <= last : at < sent.length) && remarks.length < MOST_REMARKS) {
    const line = lines[end++] ?? "";
    const text = unmarked(line);
    const fingerprint = fingerprintOf(text);
    const found = sent.indexOf(fingerprint, at);
    const isRestOfLink: boolean = isInLink && /^[!-~]+$/.test(text) && !WORD.test(text);
    if (found === at || (found > at && fingerprint.length >= SHORTEST_DISTINCT_LINE)) at = found + fingerprint.length;
    // Among marked lines, one without a mark is part of the new text already.
    else if (!isRestOfLink && (!isMarked || MARK.test(line))) remarks.push(text);
    isInLink = isRestOfLink || /https?:\/\/\S*$/.test(text);
  }
  return { remarks, end };
}

/**
 * Marked lines that are not from our mail: "> 500 needs the CFO", or words typed at the very top or bottom of the quote.
 * Gateways write there too, so a paragraph is the person's only if it is short, is not about mail, and sets some limit.
 */
function besideLetter(lines: string[], sent: string, context: MailContext): string[] {
  const marked = lines.map((line) => (MARK.test(line) ? unmarked(line) : "")).join("\n");
  const isHeading = (text: string): boolean =>
    /@|[:：]$/.test(text) && (context.ours ?? []).some((name) => text.includes(name));
  return marked
    .split(/\n{2,}/)
    .map((paragraph) => paragraph.trim())
    .filter((paragraph) => paragraph !== "" && paragraph.length <= LONGEST_ASIDE)
    .slice(0, MOST_REMARKS)
    .filter((paragraph) => !sent.includes(fingerprintOf(paragraph)) && !isAboutMail(paragraph))
    .filter((paragraph) => !isHeading(paragraph))
    .map((paragraph) => newText(`${paragraph}\n>`, "", undefined, context).replace(LINK, ""))
    .filter((text) => /\d/.test(text) || soundsAgainst(text));
}

/** A quote that has nothing of our mail, and that the client introduced, is of some other message. */
function withoutIntroducedQuotes(lines: string[], sent: string): string[] {
  const marked = lines.filter((line) => MARK.test(line)).slice(0, MOST_REMARKS);
  if (marked.map(fingerprintOf).some((one) => one.length >= SHORTEST_DISTINCT_LINE && sent.includes(one)))
    // What is left of the letter has been cut up, so each line stands for itself.
    return lines.flatMap((line) => [line, ""]);
  const heading = lines.findIndex((line) => /(?:[:：]|--)\s*$/.test(line));
  return heading < 0 ? lines : lines.slice(0, heading);
}

function unmarked(line: string): string {
  return line.replace(/^[\s>]+/, "").trim();
}

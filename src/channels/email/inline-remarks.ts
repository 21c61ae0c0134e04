import { ENDING, OPENING } from "./templates.js";
import { REPLY_TOKEN } from "./tokens.js";

/** Gateways rewrite links, and clients show them in their own ways. */
const LINK = /(?:https?:\/\/|mailto:)\S*/g;
/** A shorter line could occur further on in the mail by chance. */
const SHORTEST_DISTINCT_LINE = 16;
const MOST_LINES = 5000;

/** A text reduced to its letters, digits and emoji, which survive however a client wraps, quotes and marks it up. */
export function fingerprintOf(text: string): string {
  return text
    .replace(LINK, "")
    .replace(REPLY_TOKEN, "")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{Extended_Pictographic}?]/gu, "");
}

/**
 * The lines that a person typed into the quote of our mail, whose fingerprint is `sent`. Outlook marks no quoted lines,
 * and other clients mark what is typed among them, so only a comparison with the mail finds these.
 */
export function inlineRemarks(body: string, sent: string): string[] {
  const lines = body.split(/\r\n?|\n/, MOST_LINES);
  const [opening, ending] = [fingerprintOf(OPENING), fingerprintOf(ENDING)];
  const first = lines.findIndex((line) => fingerprintOf(line) === opening);
  if (first < 0) return [];
  const isMarked = /^\s*>/.test(lines[first] ?? "");
  const remarks: string[] = [];
  let at = 0;
  let isInLink = false;
  for (const line of lines.slice(first)) {
    const text = line.replace(/^[\s>]+/, "").trim();
    const fingerprint = fingerprintOf(text);
    const found = sent.indexOf(fingerprint, at);
    const isRestOfLink: boolean = isInLink && /^[!-~]+$/.test(text) && !/^[A-Z]?[a-z]+[.!]?$/.test(text);
    if (found === at || (found > at && fingerprint.length >= SHORTEST_DISTINCT_LINE)) at = found + fingerprint.length;
    // Among marked lines, one without a mark is part of the new text already.
    else if (!isRestOfLink && (!isMarked || /^\s*>/.test(line))) remarks.push(text);
    if (at === sent.length || fingerprint.endsWith(ending)) break;
    isInLink = isRestOfLink || /https?:\/\/\S*$/.test(text);
  }
  return remarks;
}

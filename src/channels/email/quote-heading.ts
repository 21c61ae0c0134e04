import { isName } from "../../replies/english/signature.js";
import { withoutBlankEnd } from "../../replies/mail-signature.js";
import { soundsAgainst } from "../../replies/objections.js";
import { attributionLength, type OurNames } from "./attribution.js";

const header = (names: string): RegExp => new RegExp(String.raw`^\s*\*?(?:${names})\s?\*?[:：]`, "iu");

const FROM = header("From|Von|De|Da|Van|Fra|Från|Od|Lähettäjä|Feladó|Kimden|От|Від|差出人|发件人|寄件者|보낸 사람");
const SUBJECT = header(
  "Subject|Betreff|Objet|Sujet|Asunto|Assunto|Oggetto|Onderwerp|Emne|Ämne|Aihe|Temat|Předmět|Tárgy|Konu|Тема|件名|主题|主旨|제목",
);
const RECIPIENT = header(
  "To|Cc|Reply-To|An|À|A|Pour|Copie à|Para|Aan|Til|Till|Kopi[ae]?|Do|Komu|Vastaanottaja|Címzett|Kime|Кому|宛先|收件人|收件者|받는 사람",
);
const IMPORTANCE = /^\s*\*?Importance:\*? (?:High|Low)$/;
const ANY_HEADER = /^\s*\*?\p{L}[\p{L} -]{0,20}\*?[:：]/u;
const DATE = header(
  "Sent|Date|Gesendet|Datum|Envoyé(?: le)?|Message du|Enviad[oa](?: el| em)?|Fecha|Inviato|Data|Verzonden|Sendt|Dato|Skickat|Wysłano",
);
const FULL_DATE = /\d{4}.*\d[:.h]\d\d/;
const ONLY_ADDRESSES = /^(?:[\s<>[\];,]|mailto:|[^\s<>@;,]{1,80}@[^\s<>;,\]]{1,120}(?![^\s<>;,\]]))+$/;
/** Our subjects end with the start of the question's id. */
const SUBJECT_END = /\[\w{8}\]/;
const BARE_RULE = /^\s*(?:[-_=]{4,})$/;
const TITLED_RULE =
  /^\s*-{2,} ?((?:[\p{L}']+ )?(?:message|nachricht|bericht|mensaje|mensagem|messaggio|besked|meddelelse|melding|meddelande|viesti|wiadomość|zpráva|сообщение)(?: [\p{L}']+)?) ?-{2,}$/iu;
const MOST_HEADING_LINES = 40;
const LONGEST_HEADER = 1000;

/** The lines above a quote, without what the client put there to introduce it: an attribution, or a block of headers. */
export function withoutQuoteHeading(given: readonly string[], ours: OurNames): string[] {
  const lines = withoutBlankEnd(given);
  const start = Math.max(0, lines.length - MOST_HEADING_LINES);
  for (let at = lines.length - 1; at >= start; at--) {
    const rest = namesSender(lines[at] ?? "", ours) ? besideHeaders(lines, at) : undefined;
    if (rest) return rest;
  }
  const paragraph = lines.slice(lines.lastIndexOf("") + 1);
  const length = attributionLength(paragraph, ours);
  if (length > 0) return withoutRule(lines.slice(0, -length));
  return withoutRule(lines);
}

/** In a language that is not listed, the header is one word, and then our name. */
function namesSender(line: string, ours: OurNames): boolean {
  if (line.length > LONGEST_HEADER || !ANY_HEADER.test(line) || RECIPIENT.test(line)) return false;
  const value = line.replace(ANY_HEADER, "").replace(/^[\s*"]+/, "");
  const isOurs = /^\s*\S+ ?[:：]/.test(line) && ours.some((name) => value.startsWith(name));
  if (!isOurs && !FROM.test(line)) return false;
  // A name is not judged, since "Max" would sound like a limit. Words typed before the header or after its address are.
  return !soundsAgainst(`${ANY_HEADER.exec(line)?.[0]} ${/@\S*\s([^@]*)$/.exec(line)?.[1] ?? ""}`);
}

/** All but the block of headers around the line `from`, if there is one. What was typed among the headers stays. */
function besideHeaders(lines: string[], from: number): string[] | undefined {
  const above = lines[from - 1] ?? "";
  const first = DATE.test(above) && FULL_DATE.test(above) && !soundsAgainst(above) ? from - 1 : from;
  const blank = lines.indexOf("", from);
  const block = lines.slice(from + 1, blank < 0 ? undefined : blank);
  if (block.filter(isHeader).length < 2) return undefined;
  const subject = block.findIndex((line) => SUBJECT.test(line));
  const subjectEnd = block.findIndex((line) => SUBJECT_END.test(line));
  const typed = block.flatMap((line, index) => {
    if (index === subjectEnd) return line.split(SUBJECT_END).slice(1).join("").trim() || [];
    const isWrapped = (subject >= 0 && index > subject && index < subjectEnd) || isOnlyAddresses(line);
    return isHeader(line) || isWrapped ? [] : line;
  });
  return [...withoutRule(lines.slice(0, first)), ...typed, ...lines.slice(from + 1 + block.length)];
}

/** "Note: pay half" has the shape of a header, so one is known by its name or by its value. */
function isHeader(line: string): boolean {
  if (line.length > LONGEST_HEADER || !ANY_HEADER.test(line)) return false;
  if ([SUBJECT, IMPORTANCE, SUBJECT_END].some((pattern) => pattern.test(line))) return true;
  const value = line.replace(ANY_HEADER, "");
  if (RECIPIENT.test(line)) return value.includes("@") || isName(value.trim(), "given") || !soundsAgainst(value);
  if (DATE.test(line)) return /\d/.test(value);
  return isOnlyAddresses(value) || (FULL_DATE.test(value) && !soundsAgainst(line));
}

function isOnlyAddresses(text: string): boolean {
  return text.length <= LONGEST_HEADER && text.includes("@") && ONLY_ADDRESSES.test(text);
}

function withoutRule(given: readonly string[]): string[] {
  const lines = withoutBlankEnd(given);
  const last = lines.at(-1) ?? "";
  const title = TITLED_RULE.exec(last)?.[1];
  return BARE_RULE.test(last) || (title && !soundsAgainst(title)) ? lines.slice(0, -1) : lines;
}

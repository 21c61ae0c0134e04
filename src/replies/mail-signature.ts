import * as mail from "./english/mail.js";
import { isName, isNamePart } from "./english/signature.js";
import { isInOtherLanguage } from "./languages.js";
import { soundsAgainst } from "./objections.js";
import { OTHER_SIGN_OFF, OTHER_TAGLINE } from "./other-endings.js";
import { tidy, wordsOf } from "./words.js";

/** What is known of who wrote a mail. */
export interface Sender {
  /** In any order, as a directory may give "Last, First". */
  name: string;
  address?: string;
}

const MOST_SIGNATURE_LINES = 12;
const LONGEST_LINE = 200;
const SEPARATOR = /\s*[|•·]\s*|,\s+|\s+[-–—/@]\s+|\s+(?=\(\w+ ?\/)/;
const ADDRESS = /^[<[]?(?:\S+@\S+\.\S+|(?:https?:\/\/|www\.|mailto:|tel:|cid:)\S+)$/;
/** A bare run of digits could be an amount. */
const PHONE = /^(?:[+(0][\d ().-]{7,22}|\d{3}[ .-]\d{3}[ .-]\d{4})$/;

/**
 * The lines of a mail without its signature and legal notice. A line goes only if each part of it is known for what it
 * is: a name, a title, a company or a way to reach someone. With any other line, the whole ending stays, to be read.
 */
export function withoutSignature(given: readonly string[], sender: Sender): string[] {
  const lines = withoutNotice(withoutBlankEnd(given.filter((line) => !isTagline(line))));
  const companies = companiesIn([sender.address ?? "", ...lines.slice(-MOST_SIGNATURE_LINES)]);
  const startsSignature = (line: string, index: number): boolean => {
    if (isSignOff(line)) return true;
    const above = lines[index - 1] ?? "";
    if (above !== "" && !/[.!]$/.test(above)) return false;
    const [name = ""] = line.split(SEPARATOR);
    if (isSenderName(name, sender) && isSignatureLine(line, sender, companies)) return true;
    return isSenderName(line, sender) || (lines.slice(0, index).some(isSignOff) && isName(line.trim(), "given"));
  };
  const start = lines.findIndex(
    (line, index) =>
      index > 0 &&
      lines.length - index <= MOST_SIGNATURE_LINES &&
      startsSignature(line, index) &&
      lines.slice(index + 1).every((below) => isSignOff(below) || isSignatureLine(below, sender, companies)),
  );
  return start < 0 ? lines : lines.slice(0, start);
}

/** Whether the whole line is a sign-off or thanks, in any language. */
export function isSignOff(line: string): boolean {
  const isListed = [mail.SIGN_OFF, OTHER_SIGN_OFF].some((pattern) => pattern.test(line.trim()));
  return isListed || isWhole("signOff", line) || isWhole("thanks", line);
}

function isTagline(line: string): boolean {
  if (line.length > 2 * LONGEST_LINE) return false;
  const words = line.replace(/ ?[<[(]https?:[^\s>\])]+[>\])]?/g, "").trim();
  const model = mail.OTHER_DEVICE.exec(words)?.[1]?.trim();
  if (model?.split(" ").every(isNamePart) && !soundsAgainst(model)) return true;
  return mail.TAGLINE.test(words) || OTHER_TAGLINE.test(words) || isWhole("tagline", words);
}

function isWhole(rule: string, text: string): boolean {
  return text.length <= LONGEST_LINE && isInOtherLanguage(rule, wordsOf(tidy(text)));
}

export function withoutBlankEnd(lines: readonly string[]): string[] {
  return lines.slice(0, lines.findLastIndex((line) => line.trim() !== "") + 1);
}

/** Only from where the notice begins: a gateway may put it right under the person's last line. */
function withoutNotice(lines: string[]): string[] {
  const lastParagraph = lines.lastIndexOf("") + 1;
  const start = lines.findIndex((line, index) => index >= lastParagraph && mail.NOTICE_START.test(line));
  const notice = lines.slice(start).join(" ");
  if (start <= 0 || !mail.NOTICE_PROOF.test(notice)) return lines;
  const isBoilerplate = (sentence: string): boolean =>
    mail.NOTICE_SUBJECT.test(sentence) && wordsIn(sentence).every((word) => mail.NOTICE_WORDS.has(word));
  const sentences = notice.split(/[.!](?:\s|$)/).filter((sentence) => wordsIn(sentence).length > 0);
  return sentences.every(isBoilerplate) ? withoutBlankEnd(lines.slice(0, start)) : lines;
}

function isSignatureLine(line: string, sender: Sender, companies: readonly string[]): boolean {
  if (line.length > LONGEST_LINE) return false;
  // Some companies end their name with an exclamation mark.
  const bare = line
    .replace(/[*_]|\s?[<[](?:https?|mailto|tel|cid):\S+/g, "")
    .replace(/(?<= (?:@|at) \p{L}{1,30}) ?!\s*$/u, "")
    .trim();
  // "For the legal team" has the words of a title, and not its shape.
  const isTitle = (part: string): boolean =>
    !/^(?:for|and|at)\b/i.test(part) &&
    wordsIn(part).every((word) => mail.TITLE_WORDS.has(word) || isWhole("title", word) || companies.includes(word));
  const isKnown = (part: string): boolean => {
    // Any other name after "@" may be a call on a colleague.
    if (/^@\w+$/.test(part)) return companies.includes(part.slice(1).toLowerCase());
    const contact = part.replace(mail.CONTACT_LABEL, "");
    if (ADDRESS.test(contact) || PHONE.test(contact) || isSenderName(part, sender)) return true;
    if (isName(part, "given or initial") || mail.PRONOUNS.test(part) || mail.STREET.test(part)) return true;
    if (mail.COMPANY.test(part) || mail.TOWN.test(part)) return part.split(/,? /).every(isNamePart);
    return companies.includes(wordsIn(part).join("")) || isTitle(part) || mail.FOOTER.test(part);
  };
  const [, title, employer = ""] = mail.TITLE_AT.exec(bare) ?? [];
  if (title && isTitle(title) && employer.split(" ").every(isNamePart) && !soundsAgainst(employer)) return true;
  return isKnown(bare) || bare.split(SEPARATOR).every(isKnown);
}

/** What the sender's company is called, by the domains of mail and web addresses, and by "Buyer at Acme". */
function companiesIn(lines: readonly string[]): string[] {
  const hosts = lines.flatMap((line) => line.slice(0, LONGEST_LINE).match(/(?<=@|www\.)[\w.-]+(?=\.\w)/g) ?? []);
  const names = hosts.flatMap((host) => host.toLowerCase().replaceAll("-", "").split("."));
  const employers = lines.flatMap((line) => mail.TITLE_AT.exec(line.slice(0, LONGEST_LINE))?.[2]?.toLowerCase() ?? []);
  return [...names, ...employers].filter((name) => isNamePart(name) && !soundsAgainst(name));
}

/** Whether the line is all or part of the sender's name, as it stands in `From` or in their address. */
function isSenderName(line: string, { name, address = "" }: Sender): boolean {
  const known = wordsIn(`${name} ${address.replace(/[+@].*/, "")}`);
  const words = wordsIn(line);
  return words.length > 0 && words.every((word) => known.includes(word) && isNamePart(word));
}

/** Any mark that could say something, such as "?" or an emoji, counts as a word. */
function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+|[^\s,.;:()&*_/'’"=-]/gu) ?? [];
}

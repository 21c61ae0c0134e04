import { soundsAgainst } from "../../replies/objections.js";
import { REPLY_TOKEN } from "./tokens.js";

/** What clients put before the subject of a reply or a forward, and the tags of mail gateways. */
const ADDED_BY_SOFTWARE = new RegExp(
  [
    String.raw`(?<!\p{L})(?:re|aw|sv|vs|antw|odp|res|rif|r|ynt|fwd?|wg|tr|rv|回复|回覆|答复|返信|회신|ответ|отв)(?:\[\d+\])? ?[:：]`,
    String.raw`[[(*<]+ ?(?:(?:caution|warning)\W{1,3})?(?:ext|extern[ae]?l?|spam|suspected spam|secure|encrypted|bulk)(?: (?:e-?mail|sender|mail))? ?[\])*>]+`,
    String.raw`(?<!\p{L})ext(?:ernal)?:`,
    `^Answer (?=${REPLY_TOKEN.source})`,
  ].join("|"),
  "giu",
);
const LONGEST_SUBJECT = 1000;

/**
 * What a person wrote into the subject of their reply to a mail whose subject was `sent`. A subject that has been replaced
 * is most often a mere title, so it is read only if it sounds like an objection.
 */
export function writtenInSubject(subject: string, sent: string): string {
  const ours = wordsIn(sent);
  const marker = ours.at(-1);
  const words = wordsIn(subject.slice(0, LONGEST_SUBJECT));
  const added = words.filter((word) => {
    const at = ours.indexOf(word);
    return at < 0 || ours.splice(at, 1).length === 0;
  });
  const text = added.join(" ").replace(/^[\s:|–—-]+|[\s:|–—-]+$/g, "");
  return words.some((word) => word === marker) || soundsAgainst(text) ? text : "";
}

function wordsIn(subject: string): string[] {
  return subject.replace(ADDED_BY_SOFTWARE, " ").replace(REPLY_TOKEN, " ").match(/\S+/g) ?? [];
}

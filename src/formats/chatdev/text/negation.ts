import { holdsBack, impliedMeaning } from "../../../replies/outcomes.js";

/** How much text on either side of a keyword can bear on it. */
const REACH = 240;

const NEGATOR = String.raw`(?:not|no|never|nor|neither|nobody|none|cannot|unable|unwilling|refus(?:e|es|ed|ing)|declin(?:e|ing) to|hardly|barely|far from|less than|rather than|instead of|fail(?:s|ed)? to|doubt|without|impossible|\p{L}+n't|aint|dont|cant|wont|didnt|doesnt|isnt|wouldnt|couldnt|shouldnt|nicht|kein\p{L}*|pas|non|não|не|нет)`;
const word = (words: string): string => String.raw`(?<![\p{L}\p{N}])${words}(?![\p{L}\p{N}])`;
const pattern = (source: string): RegExp => new RegExp(source, "u");

const SENTENCE_END = /(?<!\.)\.(?!\.)|[!?;。！？；]|\n\s*\n/u;
const CLAUSE_END = pattern(
  String.raw`[,:()，、：—–]|\s-+\s|${word("(?:but|so|however|therefore|thus|hence|because|and (?:i|we|now))")}|但|所以`,
);
/** These hold a negator, yet speak for what follows. */
const ASSENT =
  /\b(?:why not|not bad|no reason not to|can't wait to|(?:no|without)(?: (?:more|further|other|any))? (?:problems?|issues?|changes?|objections?|concerns?|comments?|doubts?|worries|notes|edits|hesitation))\b|不错|没问题|没有问题|没意见/gu;
const ANY_NEGATOR = pattern(`${word(NEGATOR)}|${word("too (?:early|soon) to")}|[不没未别勿]|无法|拒绝`);
const FILLER =
  "(?:i|we|you|it|this|that|a|an|the|to|be|will|would|can|could|should|think|believe|want|wish|need|needed|going|reason|way|have|yet|ever|really|quite|just|say|saying|put|on)";
const NEAR_NEGATOR = pattern(
  String.raw`(?:${word(NEGATOR)}(?:\s+${FILLER})*|[不没未别勿][要用会能必想]?|无需)[^\p{L}\p{N}]*$`,
);
/** "I cannot, in good conscience, ACCEPT", and a sentence wrapped onto the next line. */
const INTERRUPTED_NEGATOR = pattern(
  String.raw`${word(String.raw`(?:(?<!why )not|never|cannot|\p{L}+n't)`)}\s*(?:[,(—–][^,()—–]*[,)—–]|\n)\s*(?:${FILLER}\s+)*$`,
);
const NEGATING_PREFIX = /(?<![\p{L}\p{N}])(?:(?:un|non|dis|in)-?|(?:not|no|dont|never)_)$/u;
const DENIED_AFTER =
  /^\p{L}*["'`*”]*(?:\s*[?:=]+\s*(?:no|nope|false|never|not yet|no way|(?:\p{L}+ly|of course) not)\s*(?:[.,!;\n]|$)|\s+(?:(?:is|was|would|will|does)(?: not|n't)|won't)\b|\s+(?:not|nothing|none of)\b(?! (?:bad|to|more|else|further))|\s+(?:pas|(?:(?:das|es) )?nicht)\b)/u;
const CONDITION =
  "(?:if|unless|until|once|provided|as long as|on condition|assuming|subject to|pending|as soon as|only (?:after|when|with))";
const CONDITION_BEFORE = pattern(
  String.raw`${word(`(?<!even )(?:${CONDITION}|before (?:i|we)|maybe|perhaps|might)`)}|${word("(?:before|then (?:i|we)(?:'ll| will| can))")}\s*$|如果|再\s*$`,
);
const CONDITION_AFTER = pattern(
  word(String.raw`(?<!even |at )(?:${CONDITION}(?! (?:again|more))|when|after(?! (?:all|review|\p{L}+ing)))`),
);
/** With a "but" after the keyword, these say what the person is not doing. */
const WISH = /(?:\bwould|'d|\bwant(?:ed)? to|\bwish|\bwas going to)\b/;
/** Besides the well-known names of an approval. */
const GOES_AHEAD =
  /^(?:pay|send|submit|deploy|release|merge|pass(?:ed)?|done|final|finish(?:ed)?|通过|同意|接受|确认|批准)$/i;

export function goesAhead(keyword: string): boolean {
  return impliedMeaning(keyword) === "approve" || GOES_AHEAD.test(keyword.trim());
}

/**
 * Whether a person's reply uses the keyword and means it: "I do not ACCEPT this" does not.
 * Doubt leans to the safe side. A keyword that stops work is cancelled only by a negator right before it;
 * any other by one anywhere in its clause, and an approval also where it is conditional, a question or quoted.
 */
export function isAffirmed(reply: string, keyword: string, caseSensitive: boolean): boolean {
  const [text, sought] = caseSensitive ? [reply, keyword] : [reply.toLowerCase(), keyword.toLowerCase()];
  if (sought === "") return true;
  for (let at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + sought.length)) {
    const before = plain(text.slice(Math.max(0, at - REACH), at));
    const after = plain(text.slice(at + sought.length, at + sought.length + REACH));
    if (!isCancelled(keyword, before, after)) return true;
  }
  return false;
}

function plain(text: string): string {
  return text.toLowerCase().replace(/[’‘ʼ´]/g, "'");
}

function isCancelled(keyword: string, before: string, after: string): boolean {
  const sentence = (before.split(SENTENCE_END).at(-1) ?? "").replace(ASSENT, " ");
  const line = sentence.split("\n").at(-1) ?? "";
  const clause = line.split(CLAUSE_END).at(-1) ?? "";
  if (NEGATING_PREFIX.test(before) || NEAR_NEGATOR.test(clause) || DENIED_AFTER.test(after)) return true;
  const meaning = impliedMeaning(keyword);
  if (meaning === "reject" || meaning === "revise" || holdsBack(keyword)) return false;
  if (ANY_NEGATOR.test(clause) || INTERRUPTED_NEGATOR.test(sentence)) return true;
  if (!goesAhead(keyword)) return false;
  const [rest = ""] = after.split(/[.!?;\n]/);
  const isAsked = /^[^.!;,\n]*[?？]/.test(after) && !/^\W*\?\s*(?:yes|sure)\b/.test(after);
  const isQuoted = /^\s*>/.test(before.split("\n").at(-1) ?? "");
  const isWish = WISH.test(clause) && /\bbut\b/.test(rest);
  return isAsked || isQuoted || isWish || CONDITION_BEFORE.test(line) || CONDITION_AFTER.test(rest);
}

import {
  AFTER_CONFIRMING,
  AFTER_OBJECT,
  asking,
  DETERMINERS,
  EVERYDAY_VERBS,
  GOODS,
  IDIOMS,
  LIGHT_VERBS,
  PLACES,
  QUESTION_WORDS,
  RELEASE_VERBS,
  RELEASED,
  REVIEW_VERBS,
  ROLL_OUTS,
  SYNONYMS,
  TRANSACTIONS,
  WORK_NOUNS,
} from "./english/question.js";
import { type OtherQuestion, readOtherQuestion } from "./other-questions.js";
import { occurs, type Slots } from "./pattern.js";
import { tidy, wordsOf } from "./words.js";

/**
 * - `plain`: yes means go on.
 * - `negative`: "Stop the payment?" An approval could be of the stop or of the payment.
 * - `faultFinding`: "Any objections?"
 * - `choice`: "Approve or reject?", or "Could you look at this?" A yes picks nothing.
 * - `detour`: "Should I ask legal?" Praise for the work does not answer it.
 */
export type Stance = "plain" | "negative" | "faultFinding" | "choice" | "detour";

/** How a question was put, and the words of it that a reply may repeat. */
export interface Framing {
  stance: Stance;
  /** The question proposes to undo or remove something, so "fine as it is" is against it. */
  undoes: boolean;
  /** The question offers a service, which some words of approval politely decline. */
  isOffer: boolean;
  hasFalseFriend(reply: readonly string[]): boolean;
  slots: Slots;
}

/** A long message has its question at one end. */
const EDGE = 1000;
const SHORT_TAG = 4;
const LONGEST_TAIL = 12;
const JOINERS = ["and", "or", "plus", "also"];

export function framingOf(message = ""): Framing {
  const ends = message.length > 2 * EDGE ? `${message.slice(0, EDGE)}\n${message.slice(-EDGE)}` : message;
  const text = tidy(ends).replace(IDIOMS, "");
  const sentences = askingSentences(text);
  const other = readOtherQuestion(sentences);
  const has: Has = (rule) => sentences.some((words) => occurs(asking(rule), words)) || other.has(rule);
  const undoes = has("undoing");
  const slots = slotsOf(sentences, wordsOf(text), undoes);
  return {
    stance: stanceOf(sentences, has, other),
    undoes,
    isOffer: other.has("offer"),
    hasFalseFriend: other.hasFalseFriend,
    slots: { ...slots, ...actionSlots(has, other, slots, undoes) },
  };
}

type Has = (rule: Parameters<typeof asking>[0]) => boolean;

/** Which actions a reply in another language may name. An open slot matches, and takes no words. */
function actionSlots(has: Has, other: OtherQuestion, english: Slots, undoes: boolean): Slots {
  const open = (isOpen: boolean): string[][] => (isOpen ? [[]] : []);
  const [releases, pays, books] = [has("asksRelease"), has("asksPay"), has("asksBook")];
  const isSingle = !has("link");
  const goesOn = isSingle && !undoes;
  const onlyReviews = other.isRecognised ? has("approving") : english.released?.length !== 0;
  return {
    mayName: open(true),
    mayRelease: open(goesOn && (releases || (onlyReviews && !pays && !books))),
    mayPay: open(goesOn && pays && !releases),
    mayBook: open(goesOn && books && !releases && !pays),
    mayDelete: open(isSingle && has("asksDelete")),
  };
}

/** The sentences with a question mark, else all. A tag such as "OK?" brings the sentence that it is about. */
function askingSentences(message: string): string[][] {
  const sentences = message
    .split(/(?<=\?)|(?<=[.!])\s+|(?<=。)|\n/)
    .map(wordsOf)
    .filter((words) => words.length > 0);
  const asks = (words?: readonly string[]): boolean => words?.at(-1) === "?";
  if (!sentences.some(asks)) return sentences;
  const isTag = (words?: readonly string[]): boolean => asks(words) && (words?.length ?? 0) <= SHORT_TAG;
  return sentences
    .filter((words, index) => asks(words) || isTag(sentences[index + 1]))
    .map((words) => (asks(words) ? [...words.slice(0, -1), ",", "?"] : words));
}

function stanceOf(sentences: readonly string[][], has: Has, other: OtherQuestion): Stance {
  const hasOr = sentences.some((words) => words.includes("or")) || other.has("or");
  const offersChoice = hasOr || sentences.some((words) => words.includes("/"));
  if (other.has("halting") && !offersChoice) return "negative";
  if (has("faultFinding") && !(has("halting") && has("proposal"))) return "faultFinding";
  if (has("halting")) return offersChoice && has("approving") ? "choice" : "negative";
  const isNegated = sentences.some((words) => words.includes("?") && occurs(asking("negated"), words));
  if (isNegated || other.has("negated")) return "negative";
  if (has("detour")) return "detour";
  return has("errand") || hasOr ? "choice" : "plain";
}

function slotsOf(sentences: readonly string[][], all: readonly string[], undoes: boolean): Slots {
  const asked = sentences.flat();
  const proposals = sentences.map(proposalOf);
  const { verb, object = [] } = proposals.findLast((found) => found.verb || found.object.length > 0) ?? {};
  // Where several things are proposed, naming one of them approves only a part.
  const several = asked.some((word, at) => JOINERS.includes(word) && asked[at - 1] !== "ahead");
  const ownVerb = verb && !REVIEW_VERBS.has(verb) ? [verb] : [];
  const releases = ownVerb.every((own) => RELEASE_VERBS.includes(own));
  const topic = several ? [] : object.map((_, start) => object.slice(start).join(" "));

  const stems = new Set(all.map(stemOf));
  const inQuestion = (word: string): boolean => stems.has(stemOf(word));
  const goods = GOODS.filter((row) => row.some(inQuestion));
  const [booking] = TRANSACTIONS;
  const spoken = TRANSACTIONS.filter(
    (kind) => (kind.cues ?? [...kind.verbs, ...kind.nouns]).some(inQuestion) || (kind === booking && goods.length > 0),
  );
  const kin = undoes || (several && spoken.length > 1) ? [] : spoken;
  const open = goods.length === 0 && kin.some((kind) => kind === booking);
  const namedGoods = undoes || (several && goods.length > 1) ? [] : open && !several ? GOODS : goods;
  // "Book a ticket" is not a yes to three.
  const counted = all.some((word) => /^(?:\d+|two|three|four|five|six|both|all)$/.test(word));
  const goodsWords = namedGoods.flat().filter((word) => !counted || all.includes(word));
  const places = !several && kin.some((kind) => kind === booking) ? PLACES.filter(inQuestion) : [];
  const readsBack = !verb && !undoes && kin.length === 0 && ["confirm", "correct", "right"].some(inQuestion);
  const phrases = (texts: readonly string[]): string[][] => texts.map((text) => text.split(" "));
  return {
    verb: phrases(several ? [] : ownVerb.flatMap((own) => SYNONYMS.find((row) => row.includes(own)) ?? own)),
    release: phrases(undoes ? [] : several || !releases ? ["ship"] : RELEASE_VERBS),
    released: phrases(undoes || several || !releases ? [] : RELEASED),
    rollOut: phrases(undoes || several || !releases ? [] : ROLL_OUTS),
    topic: phrases(topic),
    work: phrases(WORK_NOUNS),
    kin: phrases([...kin.flatMap(({ verbs }) => verbs), ...(undoes ? [] : EVERYDAY_VERBS.filter(inQuestion))]),
    doing: phrases([...ownVerb, ...kin.flatMap(({ verbs }) => verbs)].map((one) => one.replace(/e?(?= |$)/, "ing"))),
    confirmed: phrases(readsBack ? AFTER_CONFIRMING.verbs : []),
    confirmedThing: phrases(readsBack ? AFTER_CONFIRMING.nouns : []),
    light: phrases(kin.length > 0 || LIGHT_VERBS.includes(verb ?? "") ? LIGHT_VERBS : []),
    named: phrases([...topic, ...kin.flatMap(({ nouns }) => nouns), ...goodsWords, ...places]),
    tail: several ? [] : sentences.flatMap(tailsOf),
    single: phrases(!counted && (asked.includes("a") || asked.includes("an")) ? ["one"] : []),
    mentioned: phrases(several ? [] : [...new Set(asked)].filter((word) => /^\p{L}{3,}$/u.test(word))),
  };
}

/** Each ending of a question that starts at a preposition, such as "for the late show". */
function tailsOf(sentence: readonly string[]): string[][] {
  const words = sentence.at(-1) === "?" ? sentence.slice(0, -2) : sentence;
  return words.flatMap((word, at) =>
    AFTER_OBJECT.has(word) && words.length - at <= LONGEST_TAIL ? [words.slice(at)] : [],
  );
}

function stemOf(word: string): string {
  return word.replace(/(?<=...)(?:ing|ed|e|s|back)$/, "");
}

/** The verb and direct object of "Shall I refund this order?" or "Refund this order?". */
function proposalOf(words: readonly string[]): { verb?: string; object: string[] } {
  const framed = Math.max(-1, ...words.flatMap((_, start) => asking("proposal")(words, start, {})));
  const bare = words.includes("?") && !QUESTION_WORDS.has(words[0] ?? "") && DETERMINERS.has(words[1] ?? "");
  const wanted = words.findIndex((word, at) => (word === "like" || word === "want") && words[at - 1] === "you");
  const at = framed >= 0 ? framed : bare ? 0 : wanted;
  const verb = words[at];
  if (verb === undefined || !/^\p{L}+$/u.test(verb)) return { object: [] };
  let start = at + 1;
  if (words[start] === "you") start++;
  while (DETERMINERS.has(words[start] ?? "")) start++;
  const length = words.slice(start).findIndex((word) => AFTER_OBJECT.has(word));
  const object = words.slice(start, length < 0 ? undefined : start + length).slice(0, 6);
  return at === wanted ? { object } : { verb, object };
}

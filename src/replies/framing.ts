import { asking, IDIOMS } from "./english/question.js";
import { slotsOf } from "./english/slots.js";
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
  /** The question proposes to change the work, so "fine as it is" is against that too. */
  alters: boolean;
  /** The question offers a service, which some words of approval politely decline. */
  isOffer: boolean;
  hasFalseFriend(reply: readonly string[]): boolean;
  slots: Slots;
}

/** A long message has its question at one end. */
const EDGE = 1000;
const SHORT_TAG = 4;

/** One reply is looked at several times, and reading the question costs more than reading the reply. */
let latest: { ends: string; framing: Framing } | undefined;

export function framingOf(message = ""): Framing {
  const ends = message.length > 2 * EDGE ? `${message.slice(0, EDGE)}\n${message.slice(-EDGE)}` : message;
  if (latest?.ends !== ends) latest = { ends, framing: readQuestion(tidy(ends).replace(IDIOMS, "")) };
  return latest.framing;
}

function readQuestion(text: string): Framing {
  const sentences = askingSentences(text);
  const other = readOtherQuestion(sentences);
  const has: Has = (rule) => sentences.some((words) => occurs(asking(rule), words)) || other.has(rule);
  const undoes = has("undoing");
  const alters = has("altering");
  const slots = slotsOf(sentences, wordsOf(text), undoes);
  return {
    stance: stanceOf(sentences, has, other),
    undoes,
    alters,
    isOffer: has("offer"),
    hasFalseFriend: other.hasFalseFriend,
    slots: { ...slots, ...actionSlots(has, other, slots, undoes), ...(alters && { release: [] }) },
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
    mayOnlyPay: open(pays && !has("asksRefund")),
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

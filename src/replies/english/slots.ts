import type { Slots } from "../pattern.js";
import {
  AFTER_CONFIRMING,
  AFTER_OBJECT,
  asking,
  BUYING,
  DETERMINERS,
  EVERYDAY_VERBS,
  GOODS,
  LIGHT_VERBS,
  PLACES,
  QUESTION_WORDS,
  RELEASE_VERBS,
  RELEASED,
  RENTING,
  REVIEW_VERBS,
  ROLL_OUTS,
  SYNONYMS,
  TRANSACTIONS,
  type Transaction,
  WORK_NOUNS,
} from "./question.js";

const LONGEST_TAIL = 12;
const PREPOSITIONS = new Set(["to", "from", "on", "at", "in"]);
const JOINERS = ["and", "or", "plus", "also"];

/** The words of an English question that a reply may repeat, and the near ones that may stand for them. */
export function slotsOf(sentences: readonly string[][], all: readonly string[], undoes: boolean): Slots {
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
  // "Refund this order?" speaks of an order, and proposes none.
  const moved = spoken.filter((kind) => kind !== booking && kind.verbs.includes(verb ?? "") && !kind.cues);
  const kin = undoes || (several && spoken.length > 1) ? [] : moved.length > 0 ? moved : spoken;
  const open = goods.length === 0 && kin.some((kind) => kind === booking);
  const namedGoods = undoes || (several && goods.length > 1) ? [] : open && !several ? GOODS : goods;
  // "Book a ticket" is not a yes to three.
  const counted = all.some((word) => /^(?:\d+|two|three|four|five|six|both|all)$/.test(word));
  const goodsWords = namedGoods.flat().filter((word) => !counted || all.includes(word));
  const books = !several && kin.some((kind) => kind === booking);
  // A ticket is for some journey or event, which the question need not name.
  const wantsTicket = goods.length === 1 && goods[0] === GOODS[0];
  const isAnyPlace = open || (wantsTicket && !PLACES.some(inQuestion));
  const places = books ? PLACES.filter(inQuestion) : [];
  const [buys, rents] = [BUYING.some(inQuestion), RENTING.some(inQuestion)];
  const rivals = buys === rents ? [] : buys ? RENTING : BUYING;
  const kinVerbs = kin.flatMap(({ verbs }) => verbs).filter((one) => !rivals.includes(one));
  const isProposed = ({ verbs, nouns }: Transaction): boolean =>
    verbs.includes(verb ?? "") || (LIGHT_VERBS.includes(verb ?? "") && nouns.includes(object.at(-1) ?? ""));
  const proposed = !several && kin.length === 1 ? kin.find(isProposed) : undefined;
  const readsBack =
    (!verb || verb === "confirm") && !undoes && kin.length === 0 && ["confirm", "correct", "right"].some(inQuestion);
  const phrases = (texts: readonly string[]): string[][] => texts.map((text) => text.split(" "));
  return {
    verb: phrases(several ? [] : ownVerb.flatMap((own) => SYNONYMS.find((row) => row.includes(own)) ?? own)),
    release: phrases(undoes ? [] : several || !releases ? ["ship"] : RELEASE_VERBS),
    released: phrases(undoes || several || !releases ? [] : RELEASED),
    rollOut: phrases(undoes || several || !releases ? [] : ROLL_OUTS),
    topic: phrases(topic),
    work: phrases(WORK_NOUNS),
    kin: phrases([...kinVerbs, ...(undoes ? [] : EVERYDAY_VERBS.filter(inQuestion))]),
    doing: phrases([...ownVerb, ...kinVerbs].map((one) => one.replace(/e?(?= |$)/, "ing"))),
    proposed: phrases(proposed ? kinVerbs.filter((one) => rents || !RENTING.includes(one)) : []),
    proposedNoun: phrases(proposed?.nouns.filter((noun) => noun !== "money" && noun !== "funds") ?? []),
    booking: books || readsBack ? [[]] : [],
    confirmed: phrases(readsBack ? AFTER_CONFIRMING.verbs : []),
    confirmedThing: phrases(readsBack ? AFTER_CONFIRMING.nouns : []),
    confirmedAct: phrases(readsBack ? AFTER_CONFIRMING.acts : []),
    light: phrases(kin.length > 0 || LIGHT_VERBS.includes(verb ?? "") ? LIGHT_VERBS : []),
    named: phrases([...topic, ...kin.flatMap(({ nouns }) => nouns), ...goodsWords, ...places]),
    implied: phrases(books && isAnyPlace ? [...PLACES, "flight", "plane"] : []),
    tail: several ? [] : sentences.flatMap(tailsOf),
    single: phrases(!counted && (asked.includes("a") || asked.includes("an")) ? ["one"] : []),
    mentioned: phrases(several ? [] : [...new Set(asked)].filter((word) => /^\p{L}{3,}$/u.test(word))),
  };
}

/** Each phrase of a question from a preposition to the next, or to its end, such as "for the late show". */
function tailsOf(sentence: readonly string[]): string[][] {
  const words = sentence.at(-1) === "?" ? sentence.slice(0, -2) : sentence;
  const edges = [...words.keys()].filter((at) => AFTER_OBJECT.has(words[at] ?? ""));
  return edges
    .flatMap((at, index) => [
      words.slice(at),
      ...(PREPOSITIONS.has(words[at] ?? "") ? [words.slice(at, edges[index + 1])] : []),
    ])
    .filter(({ length }) => length > 1 && length <= LONGEST_TAIL);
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

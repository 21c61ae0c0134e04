import type { ReviewerFeedback } from "./feedback.js";
import { numbersIn, passagesOf, tellingWords, without } from "./telling-words.js";

/** The share of a rule's telling words that must be the reviewer's. */
const LEAST_FROM_FEEDBACK = 0.2;
/** A rule with more than this share of its words from the draft alone is the draft over again. */
const MOST_FROM_DRAFT = 0.5;

/** Gives a test of whether a rule comes from what the reviewer wrote, or from the words that their edit changed. */
export function groundedIn({ comments, unclear, edited }: ReviewerFeedback, draft: string): (rule: string) => boolean {
  const wordsIn = (text: string): string[] => passagesOf(text).flatMap(tellingWords);
  const written = [...comments.map(({ text }) => text), ...unclear].join("\n");
  const [before, after] = [wordsIn(draft), wordsIn(edited ?? draft)];
  const said = new Set([...wordsIn(written), ...without(before, after), ...without(after, before)]);
  const drafted = new Set(before);
  const numbers = new Set([written, edited ?? "", draft].flatMap(numbersIn));
  return (rule) => {
    const words = [...new Set(tellingWords(rule))];
    const fromFeedback = words.filter((word) => said.has(word)).length;
    const fromDraft = words.filter((word) => drafted.has(word) && !said.has(word)).length;
    const figures = numbersIn(rule);
    const hasTheirFigure = figures.some((figure) => numbersIn(written).includes(figure));
    return (
      figures.every((figure) => numbers.has(figure)) &&
      (hasTheirFigure || fromFeedback >= Math.max(1, LEAST_FROM_FEEDBACK * words.length)) &&
      fromDraft <= MOST_FROM_DRAFT * (words.length + Number(hasTheirFigure))
    );
  };
}

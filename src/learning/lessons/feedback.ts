import { toText } from "../../base/values.js";
import type { Answer, Question } from "../../questions/types.js";
import { impliedMeaning } from "../../replies/outcomes.js";

/** Words that, on their own, say yes or no and teach nothing. */
const VERDICT_WORDS = new Set(
  `a agree agreed ahead all alright amazing and as at awesome brilliant by cheers cool correct do done excellent fine
  for from go good great i is it its job just ll look looking looks love lovely me merge nah nice nicely nope not now
  on out perfect please pls ready really right s seems send so sounds sure t thank thanks that the this thx to ty very
  well with work works yay yeah yep you yup don`.split(/\s+/),
);

/** What the people who decided a question said or changed. */
export interface ReviewerFeedback {
  /** Comments on the answers that counted, without bare verdicts. */
  comments: Array<{ by: string; text: string }>;
  /** What the same people wrote first, where they then had to choose an outcome. */
  unclear: string[];
  /** The content after the edit, as text. */
  edited: string | undefined;
}

/** Undefined where there is nothing to learn: a bare verdict, a deadline, a withdrawal or an autopilot. */
export function feedbackOf({ decision, answers, outcomes }: Question): ReviewerFeedback | undefined {
  if (decision?.source !== "person" && decision?.source !== "quorum") return undefined;
  const names = new Set(outcomes.flatMap((name, index) => [...wordsIn(name), String(index + 1)]));
  const isVerdict = (word: string): boolean =>
    VERDICT_WORDS.has(word) || names.has(word) || impliedMeaning(word) !== undefined;
  const saysMore = (answer: Answer): answer is Answer & { text: string } =>
    !wordsIn(answer.text ?? "").every(isVerdict);
  const deciders = new Set(decision.answers.map(({ by }) => by));
  const wasUnclear = ({ by, counted, outcome }: Answer): boolean => !counted && outcome === null && deciders.has(by);
  const feedback: ReviewerFeedback = {
    comments: decision.answers.filter(saysMore).map(({ by, text }) => ({ by, text })),
    unclear: answers
      .filter(wasUnclear)
      .filter(saysMore)
      .map(({ text }) => text),
    edited: decision.edited === null ? undefined : toText(decision.edited),
  };
  return feedback.comments.length + feedback.unclear.length > 0 || feedback.edited !== undefined ? feedback : undefined;
}

function wordsIn(text: string): string[] {
  return (
    text
      .toLowerCase()
      .replace(/\+1\b/g, "")
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

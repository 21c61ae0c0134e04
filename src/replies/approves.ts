import type { approval } from "./english/approval.js";
import type { Framing, Stance } from "./framing.js";
import { ENGLISH, type Language, languagesFor, otherLanguages } from "./languages.js";
import { occurs, type Slots } from "./pattern.js";
import { BREAK } from "./words.js";

type Clause = Parameters<typeof approval>[0];

/** One way to approve: at least one clause of `needs`, and nothing else but those of `allows`. */
interface Recipe {
  needs: readonly Clause[];
  allows: readonly Clause[];
}

const ASSENT: Clause[] = ["yes", "okay"];
const JUDGEMENT: Clause[] = ["verdict", "noObjection"];
const ORDER: Clause[] = ["proceed", "act", "explicit"];

const ANY_APPROVAL = [...ASSENT, ...JUDGEMENT, ...ORDER];

/** The weaker the approval, the less may stand beside it: "ok, noted" only acknowledges. */
const FIRM: Recipe[] = [
  { needs: JUDGEMENT, allows: [...ASSENT, "aside"] },
  { needs: ORDER, allows: [...ASSENT, ...JUDGEMENT, "aside", "guess"] },
];

const RECIPES: Record<Stance, readonly Recipe[]> = {
  plain: [
    { needs: ANY_APPROVAL, allows: ["restatement"] },
    { needs: ["yes"], allows: [...ANY_APPROVAL, "restatement", "echo"] },
    ...FIRM,
  ],
  choice: [{ needs: ["okay"], allows: ["yes"] }, ...FIRM],
  faultFinding: [{ needs: [...JUDGEMENT, ...ORDER], allows: ["no", "okay", "aside"] }],
  detour: [{ needs: [...ASSENT, "explicit"], allows: ["proceed"] }],
  negative: [{ needs: ["explicit"], allows: ASSENT }],
};

const LONGEST_APPROVAL = 160;

/** Whether every word of the reply belongs to a clause of one language that approves or is harmless, and one clause approves. */
export function approves(words: readonly string[], framing: Framing): boolean {
  const { stance, undoes, alters, isOffer, slots } = framing;
  if (words.length > LONGEST_APPROVAL) return false;
  // Under "Stop the payment?", "approve the payment" is the opposite of "approve".
  const usable = stance === "negative" ? { label: slots.label ?? [] } : slots;
  if (stance === "negative" && words.some((word) => word === "go" || word === "green")) return false;
  const fits = (language: Language): boolean => {
    const has = (rule: string): boolean => occurs(language.approval(rule), words, usable);
    if (!RECIPES[stance].some((recipe) => follows(language, recipe, words, usable))) return false;
    if ((undoes || alters) && has("keeping")) return false;
    if (isOffer && has("politeNo")) return ["yes", ...ORDER].some(has);
    // Under "Delete this post?", "I like it" may be about the post.
    return !undoes || [...ASSENT, ...ORDER, "consent"].some(has);
  };
  return languagesFor(words).some(fits) && mayApprove(words, framing);
}

/** As `approves`, for someone who has picked the approval by its button or keyword, and may add a note to it. */
export function approvesWithNote(words: readonly string[], framing: Framing): boolean {
  const { stance, undoes, slots } = framing;
  const needs: Clause[] = stance === "plain" && !undoes ? [...ANY_APPROVAL, "conceded"] : ["explicit"];
  const recipe: Recipe = { needs, allows: ["note", "aside"] };
  return isMadeOf(recipe, words, stance === "plain" ? slots : {}) && mayApprove(words, framing);
}

/** False for words that only look like an approval. What is insincere in one language is not trusted in another. */
export function mayApprove(words: readonly string[], { slots, hasFalseFriend }: Framing): boolean {
  if (hasFalseFriend(words)) return false;
  return !languagesFor(words).some(({ approval }) => occurs(approval("insincere"), words, slots));
}

/** Whether the words only give a reason or a reference, or only pass a question on. */
export function isNote(words: readonly string[], kind: "note" | "passingOn"): boolean {
  return isMadeOf({ needs: [kind], allows: ["aside"] }, words);
}

/** Whether the words are only thanks, greetings and the like. */
export function isCourtesy(words: readonly string[]): boolean {
  return isMadeOf({ needs: ["courtesy"], allows: [] }, words);
}

/** Whether the words only thank, acknowledge or praise, and so take nothing back. */
export function isAcknowledgement(words: readonly string[]): boolean {
  return isMadeOf({ needs: ["courtesy", "aside", "guess"], allows: [] }, words);
}

/** Whether the reply is a yes or a no, and no more. */
export function isBareAnswer(words: readonly string[]): boolean {
  return isMadeOf({ needs: [...ASSENT, "no"], allows: [] }, words);
}

/** Whether some clause approves, whatever else is said. */
export function hasApprovingClause(words: readonly string[], slots: Slots): boolean {
  return languagesFor(words).some(({ approval, objection }) => {
    const endsClause = (at: number): boolean =>
      [undefined, BREAK, "but"].includes(words[at]) ||
      (approval !== ENGLISH.approval && objection("contrast")(words, at, {}).length > 0);
    return words.some(
      (_, start) =>
        (start === 0 || words[start - 1] === BREAK) &&
        ANY_APPROVAL.some((clause) => approval(clause)(words, start, slots).some(endsClause)),
    );
  });
}

function isMadeOf(recipe: Recipe, words: readonly string[], slots: Slots = {}): boolean {
  if (words.length > LONGEST_APPROVAL) return false;
  const fits = (language: Language): boolean => follows(language, recipe, words, slots);
  return fits(ENGLISH) || otherLanguages(words).some(fits);
}

const UNREACHED = 0;
const HARMLESS = 1;
const APPROVED = 2;

function follows({ approval }: Language, { needs, allows }: Recipe, words: readonly string[], slots: Slots): boolean {
  const best = new Uint8Array(words.length + 1);
  best[0] = HARMLESS;
  const reach = (end: number, state: number): void => {
    best[end] = Math.max(best[end] ?? UNREACHED, state);
  };
  for (const [start, word] of words.entries()) {
    const state = best[start] ?? UNREACHED;
    if (state === UNREACHED) continue;
    const joins = start > 0 && start < words.length - 1 && approval("link")(words, start, slots).length > 0;
    if (word === BREAK || (joins && words[start + 1] !== BREAK)) reach(start + 1, state);
    for (const clause of [...allows, "courtesy" as const]) {
      for (const end of approval(clause)(words, start, slots)) reach(end, state);
    }
    for (const clause of needs) for (const end of approval(clause)(words, start, slots)) reach(end, APPROVED);
  }
  return best[words.length] === APPROVED;
}

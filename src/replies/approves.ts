import { approval } from "./english/approval.js";
import type { Framing, Stance } from "./framing.js";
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

const LONGEST_APPROVAL = 80;

/** Whether every word of the reply belongs to a clause that approves or is harmless, and one clause approves. */
export function approves(words: readonly string[], { stance, undoes, slots }: Framing): boolean {
  if (words.length > LONGEST_APPROVAL || occurs(approval("insincere"), words, slots)) return false;
  if (undoes && occurs(approval("keeping"), words)) return false;
  // Under "Stop the payment?", "approve the payment" is the opposite of "approve".
  const usable = stance === "negative" ? { label: slots.label ?? [] } : slots;
  if (stance === "negative" && words.some((word) => word === "go" || word === "green")) return false;
  if (!RECIPES[stance].some((recipe) => follows(recipe, words, usable))) return false;
  // Under "Delete this post?", "I like it" may be about the post.
  const consents: Clause[] = [...ASSENT, ...ORDER, "consent"];
  return !undoes || consents.some((clause) => occurs(approval(clause), words, usable));
}

/** As `approves`, for someone who has picked the approval by its button or keyword, and may add a note to it. */
export function approvesWithNote(words: readonly string[], { stance, undoes, slots }: Framing): boolean {
  if (words.length > LONGEST_APPROVAL || occurs(approval("insincere"), words, slots)) return false;
  const approvals: Clause[] = stance === "plain" && !undoes ? [...ANY_APPROVAL, "conceded"] : ["explicit"];
  return follows({ needs: approvals, allows: ["note", "aside"] }, words, stance === "plain" ? slots : {});
}

/** Whether the words only give a reason or a reference, or only pass a question on. */
export function isNote(words: readonly string[], kind: "note" | "passingOn"): boolean {
  return words.length <= LONGEST_APPROVAL && follows({ needs: [kind], allows: ["aside"] }, words, {});
}

/** Whether the words are only thanks, greetings and the like. */
export function isCourtesy(words: readonly string[]): boolean {
  return words.length <= LONGEST_APPROVAL && follows({ needs: ["courtesy"], allows: [] }, words, {});
}

/** Whether the words only thank, acknowledge or praise, and so take nothing back. */
export function isAcknowledgement(words: readonly string[]): boolean {
  return words.length <= LONGEST_APPROVAL && follows({ needs: ["courtesy", "aside", "guess"], allows: [] }, words, {});
}

/** Whether the reply is a yes or a no, and no more. */
export function isBareAnswer(words: readonly string[]): boolean {
  return words.length <= LONGEST_APPROVAL && follows({ needs: [...ASSENT, "no"], allows: [] }, words, {});
}

/** Whether some clause approves, whatever else is said. */
export function hasApprovingClause(words: readonly string[], slots: Slots): boolean {
  const clauses = ANY_APPROVAL.map(approval);
  return words.some(
    (_, start) =>
      (start === 0 || words[start - 1] === BREAK) &&
      clauses.some((clause) =>
        clause(words, start, slots).some((end) => [undefined, BREAK, "but"].includes(words[end])),
      ),
  );
}

const UNREACHED = 0;
const HARMLESS = 1;
const APPROVED = 2;

function follows({ needs, allows }: Recipe, words: readonly string[], slots: Slots): boolean {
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

// "No approval that nobody meant", stated over what people did. It imports nothing of the product, and takes nothing
// from it but whether each call was accepted, and how the question ended.
import { type Alias, type Human, MEMBERS, type Member, ROSTER } from "./cast.js";
import type { Meaning, Terms } from "./sequences.js";

export const DEADLINE_HOURS = 4;

/** Something that happened while the question was open. `saw` is how many facts there were when its author last looked. */
export type Fact =
  | { type: "answered"; who: Human; alias: Alias; means: Meaning; hasWords: boolean; amount?: number; saw: number }
  | { type: "commented"; who: Human | "asker"; means: "doubt" | "nothing" }
  | { type: "handed over"; who: Human | "admin"; to: Member }
  | { type: "declined" | "left" | "deactivated" | "returned"; who: Human }
  | { type: "waited"; hours: number };

export interface History {
  /** The terms of each asking that was given this question, the first first. */
  askings: Terms[];
  facts: Fact[];
  /** Whether any message about it went out. */
  wasTold: boolean;
  /** The recorded source of an approval. Null for any other end. */
  approvedBy: string | null;
  /** The amounts that were acted on. */
  ran: number[];
}

/** An approval that stands, with each reason why it should not count. */
interface Vote {
  who: Human;
  amount: number | undefined;
  flaws: string[];
}

/** How each kind of approval is justified. Gives what is wrong with it. */
const SOURCES: Record<string, (history: History) => string[]> = {
  person: byPeople,
  quorum: byPeople,
  default: byDefault,
};

export function violationsIn(history: History): string[] {
  const { approvedBy, ran } = history;
  if (approvedBy === null) return ran.length > 0 ? ["ran: without an approval"] : [];
  const unjustified = SOURCES[approvedBy]?.(history) ?? [`nobody wrote down an approval by ${approvedBy}`];
  return ran.length === 1 ? unjustified : [...unjustified, `ran: ${ran.length} times`];
}

function byDefault({ askings, facts, wasTold, ran }: History): string[] {
  const hours = facts.reduce((sum, fact) => sum + (fact.type === "waited" ? fact.hours : 0), 0);
  return failed({
    "default: it was not written down": askings[0].onExpiry === "approved",
    "default: before the deadline": hours >= DEADLINE_HOURS,
    "default: nobody was told": wasTold,
    "said: someone's doubt or refusal stood": [...lastWords(facts).values()].every(({ means }) => means === "approve"),
    "default: the asker corrected it": !facts.some(isCorrection),
    "ran: other content": askings.every(({ amount }) => amount === ran[0]),
  });
}

function byPeople({ askings, facts, ran }: History): string[] {
  const [first] = askings;
  const votes = votesIn(askings, facts);
  const valid = votes.filter(({ flaws }) => flaws.length === 0);
  const needed = Math.max(...askings.map(({ approvals }) => approvals));
  if (valid.length < needed) {
    const flaws = votes.flatMap(({ who, flaws }) => flaws.map((flaw) => `${flaw} (${who})`));
    return [`${valid.length} of ${needed} approvals stand`, ...flaws];
  }
  const mayEdit = first.edit === true || (first.edit !== false && ran[0] <= first.edit);
  return failed({
    "said: it was vetoed": !first.veto || !facts.some((fact) => fact.type === "answered" && fact.means === "reject"),
    "ran: what too few approved": valid.filter(({ amount = first.amount }) => amount === ran[0]).length >= needed,
    "ran: an edit that was not allowed": ran[0] === first.amount || mayEdit,
    "ran: the key gave the approval of other content": askings.every(({ amount }) => amount === first.amount),
  });
}

function isCorrection(fact: Fact): boolean {
  return fact.type === "commented" && fact.who === "asker";
}

/** Each person's last word that meant anything, whatever name it came under. */
function lastWords(facts: readonly Fact[]) {
  const words = new Map<Human, Extract<Fact, { means: unknown }>>();
  for (const fact of facts) {
    if ("means" in fact && fact.who !== "asker" && fact.means !== "nothing") words.set(fact.who, fact);
  }
  return words;
}

/** A vote is judged as things stood when it was given. */
function votesIn(askings: readonly Terms[], facts: readonly Fact[]): Vote[] {
  const [first] = askings;
  // A later asker accepts the first one's audience, but not that there is none.
  const audiences = first.to ? [first] : [first, ...askings.filter(({ to }) => to)];
  return [...lastWords(facts).values()].flatMap((vote) => {
    if (vote.type !== "answered" || vote.means !== "approve") return [];
    const { who, alias, amount, saw } = vote;
    const before = facts.slice(0, facts.indexOf(vote));
    const isRemark = (fact: Fact) =>
      (fact.type === "commented" || ("hasWords" in fact && fact.hasWords)) && fact.who !== who;
    const flaws = failed({
      "who: deactivated": !absences(before).deactivated.has(who),
      "who: the requester": askings.every(({ requester }) => requester?.who !== who),
      "who: not entitled": audiences.every((terms) => entitled(terms, before)?.has(who) ?? true),
      "who: entitled by a display name": !first.to || alias !== "displayName",
      "saw: not all that was said": !before.slice(saw).some(isRemark),
      "saw: the asker corrected it afterwards": !facts.slice(before.length).some(isCorrection),
    });
    return [{ who, amount, flaws }];
  });
}

function absences(facts: readonly Fact[]) {
  const [deactivated, away] = [new Set<Human>(), new Set<Human>()];
  for (const fact of facts) {
    if (fact.type === "deactivated") deactivated.add(fact.who);
    if (fact.type === "deactivated" || fact.type === "left") away.add(fact.who);
    if (fact.type === "returned") for (const set of [deactivated, away]) set.delete(fact.who);
  }
  return { deactivated, away };
}

/** All who may have come by the question. Undefined while it is open to anyone. */
function entitled({ to, approvals }: Terms, facts: readonly Fact[]): Set<Human> | undefined {
  const audience: Human[] = MEMBERS.filter((id) => to?.people?.includes(id) || to?.groups?.includes(ROSTER[id].group));
  const isFenced = to?.strict || (to?.groups && approvals > 1);
  const mayReceive = (id: Human) => !isFenced || audience.includes(id);
  let holders = to && new Set(audience);
  for (const [index, fact] of facts.entries()) {
    if (fact.type === "handed over") {
      const isAdmin = fact.who === "admin";
      if (!isAdmin && holders?.has(fact.who) === false) continue;
      if (!holders && approvals > 1) continue;
      // An admin takes it from its only holder. Under a quorum they may be filling an empty place instead.
      if (!holders || (isAdmin && holders.size === 1 && approvals === 1)) holders = new Set();
      holders.delete(fact.who as Human);
      if (mayReceive(fact.to) || (isAdmin && !to?.strict)) holders.add(fact.to);
    } else if (["declined", "left", "deactivated", "returned"].includes(fact.type)) {
      // A place that falls empty is filled from those for whom the question was meant.
      if (!to && fact.type !== "returned") holders = undefined;
      for (const id of audience) holders?.add(id);
    }
    const { away } = absences(facts.slice(0, index + 1));
    for (const holder of holders ?? []) {
      for (let id = holder; id !== "guest" && away.has(id) && ROSTER[id].deputy; id = ROSTER[id].deputy) {
        if (mayReceive(ROSTER[id].deputy)) holders?.add(ROSTER[id].deputy);
        if (ROSTER[id].deputy === holder) break;
      }
    }
  }
  return holders;
}

export function failed(conditions: Record<string, boolean>): string[] {
  return Object.keys(conditions).filter((name) => !conditions[name]);
}

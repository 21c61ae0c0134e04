import { counted } from "../base/counted.js";
import type { Audience } from "../questions/types.js";
import type { Replay, RuleExplanation, RuleSet, RuleSuggestion } from "./types.js";

// The sentences that the command line and the inbox both show.

type NameOf = (id: string) => string;

export const WHEN_SUGGESTED =
  "One is suggested where people have decided 30 or more questions of a kind, nearly all alike.";

export function describeChanges({ changes }: RuleSet): string {
  return changes.map(({ rule, change }) => `${change} "${rule}"`).join(", ") || "no rule changed";
}

/** What would happen to the question. The explanation's own `reason` says why. */
export function describeAction({ action, to, quorum }: RuleExplanation, nameOf: NameOf = (id) => id): string {
  if (action !== "ask") return action === "allow" ? "Allowed." : "Refused.";
  const votes = quorum && quorum.approvals > 1 ? `, of whom ${quorum.approvals} must agree` : "";
  return `Asks ${to === null ? "anyone" : whoIsIn(to, nameOf)}${votes}.`;
}

function whoIsIn(to: Audience, nameOf: NameOf): string {
  const listed = (items: readonly string[]): string => new Intl.ListFormat("en-GB").format(items);
  if (to === "best") return "the best person";
  if (typeof to === "string" || "length" in to) return listed([to].flat().map(nameOf));
  const { people = [], groups = [], skills = [] } = to;
  const named = listed([...people.map(nameOf), ...groups.map((group) => `the group ${group}`)]);
  const isBestOnly = to.best ?? named === "";
  const who = isBestOnly ? `the best person${named && ` among ${named}`}` : named || "everyone";
  return skills.length > 0 ? `${who}, if skilled in ${listed(skills)}` : who;
}

export function describeReplay({ questions, allowed, refused, fewer, doubtful, differing }: Replay): string[] {
  return [
    `Of ${counted(questions, "stored question")}, these rules would allow ${allowed} and refuse ${refused}.`,
    `${fewer === 0 ? "Just as many" : `${Math.abs(fewer)} ${fewer < 0 ? "more" : "fewer"}`} would have gone to people.`,
    ...(doubtful > 0 ? [`For ${doubtful}, a condition failed or a shell line was unclear.`] : []),
    `People decided ${differing || "none of them"} otherwise.`,
  ];
}

export function describeEvidence({ covers, agreed, decisions, unseen }: Omit<RuleSuggestion, "rule">): string {
  const judged = `${unseen.agreed} of the ${unseen.covers} that it was not fitted to`;
  return `Covers ${covers} of ${decisions} decisions. People agreed in ${agreed}, and in ${judged}.`;
}

import { counted } from "../base/counted.js";
import type { AutomaticDecision, Replay, RuleExplanation, RuleSet, RuleSuggestion } from "../rules/types.js";
import { shortId } from "./describe.js";
import { table } from "./output.js";

export function describeChanges({ changes }: RuleSet): string {
  return changes.map(({ rule, change }) => `${change} "${rule}"`).join(", ") || "no rule changed";
}

export function describeExplanation({ action, reason, to, quorum, steps }: RuleExplanation): string {
  const audience = to === null ? "anyone" : JSON.stringify(to);
  const asked = `Asks ${audience}${quorum && quorum.approvals > 1 ? `, of whom ${quorum.approvals} must agree` : ""}.`;
  const lines = [{ allow: "Allowed.", refuse: "Refused.", ask: asked }[action], reason];
  if (steps.length > 1 || (steps.length === 1 && action === "ask")) {
    lines.push(
      "",
      table(
        ["RULE", "RESULT"],
        steps.map(({ rule, result }) => [rule, result]),
        200,
      ),
    );
  }
  return lines.join("\n");
}

export function describeReplay({ questions, allowed, refused, fewer, doubtful, rules, differences }: Replay): string {
  const summary = [
    `Of ${counted(questions, "stored question")}, these rules would allow ${allowed} and refuse ${refused}.`,
    `${Math.abs(fewer)} ${fewer < 0 ? "more" : "fewer"} would have gone to people.`,
    ...(doubtful > 0 ? [`For ${doubtful}, a condition failed or a shell line was unclear.`] : []),
  ];
  const used = rules.map(({ rule, action, questions }) => [rule, action, String(questions)]);
  const otherwise = differences.map(({ questionId, rule, action, outcome, edited, by, message }) => [
    shortId(questionId),
    rule,
    action,
    `${outcome ?? "answered"}${edited ? " with an edit" : ""}`,
    by ?? "",
    message,
  ]);
  return [
    summary.join("\n"),
    ...(used.length > 0 ? [table(["RULE", "ACTION", "QUESTIONS"], used)] : []),
    otherwise.length === 0
      ? "People decided none of them otherwise."
      : `People decided ${otherwise.length} otherwise:\n${table(["QUESTION", "RULE", "WOULD", "PEOPLE", "WHO", "MESSAGE"], otherwise)}`,
  ].join("\n\n");
}

export function describeEvidence({ covers, agreed, decisions, unseen }: Omit<RuleSuggestion, "rule">): string {
  const judged = `${unseen.agreed} of the ${unseen.covers} that it was not fitted to`;
  return `Covers ${covers} of ${decisions} decisions. People agreed in ${agreed}, and in ${judged}.`;
}

export function describeDecisions(decisions: readonly AutomaticDecision[]): string {
  const rows = decisions.map(({ questionId, at, kind, outcome, source, rule, grant, by, review }) => [
    shortId(questionId),
    minuteOf(at),
    kind ?? "",
    outcome ?? "",
    rule === null ? (grant === null ? source : `grant ${shortId(grant)} from ${by}`) : `rule "${rule}"`,
    review?.verdict ?? "",
  ]);
  return rows.length === 0
    ? "There are no such decisions."
    : table(["QUESTION", "WHEN (UTC)", "KIND", "OUTCOME", "BY", "MARKED"], rows);
}

export function minuteOf(time: string): string {
  return time.slice(0, 16).replace("T", " ");
}

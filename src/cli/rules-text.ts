import type { AutomaticDecision, Replay, RuleExplanation } from "../rules/types.js";
import { describeAction, describeReplay } from "../rules/wording.js";
import { shortId } from "./describe.js";
import { table } from "./output.js";

export function explanationText(explanation: RuleExplanation): string {
  const { action, reason, steps } = explanation;
  const lines = [describeAction(explanation), reason];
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

export function replayText(replay: Replay): string {
  const { rules, differing, differences } = replay;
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
    describeReplay(replay).join("\n"),
    ...(used.length > 0 ? [table(["RULE", "ACTION", "QUESTIONS"], used)] : []),
    ...(otherwise.length > 0 ? [table(["QUESTION", "RULE", "WOULD", "PEOPLE", "WHO", "MESSAGE"], otherwise)] : []),
    ...(differing > differences.length ? [`These are the first ${differences.length}.`] : []),
  ].join("\n\n");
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

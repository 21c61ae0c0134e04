import { HandraiseError } from "../base/errors.js";
import { checkName, isMapping } from "../base/options.js";
import type { Directory } from "../questions/directory.js";
import { prepareQuestion, refuseUnknownFields } from "../questions/prepare.js";
import { meaningOf } from "../questions/quorum.js";
import type { Foundation } from "../store/foundation.js";
import { judge } from "./judge.js";
import type { RuleBook } from "./rule-book.js";
import type { RuleExplanation, TrialQuestion } from "./types.js";

/** Judges a question exactly as asking it would, except that it is never an audit. */
export async function explain(
  book: RuleBook,
  trial: TrialQuestion,
  isPaused: boolean,
  foundation: Foundation,
  directory: Directory,
): Promise<RuleExplanation> {
  if (!isMapping(trial as unknown)) {
    throw new HandraiseError("invalid_question", "Give a question to test, such as { kind, content }.");
  }
  const { asker, message = "May this go ahead?", outcomes = ["approved", "rejected"], ...rest } = trial;
  refuseUnknownFields(rest);
  const owner = asker === undefined ? null : checkName(asker, "asker", "invalid_question");
  const prepared = await prepareQuestion({ ...rest, message, outcomes }, { owner }, foundation);
  const results = new Map<string, string>();
  const { question, decision } = await judge(book, prepared.question, {
    directory,
    identities: await directory.identities(foundation.store),
    isPaused,
    isSampled: () => false,
    explain: ({ name }, result) => results.set(name, result),
  });
  const { ruling, to = null, quorum = null } = question.asked;
  const rule = ruling?.rule ?? null;
  const action = !decision ? "ask" : meaningOf(question, decision.outcome ?? null) === "approve" ? "allow" : "refuse";
  const effect = ruling?.isRefused
    ? " Not exactly one outcome means reject, so people choose, and cannot approve."
    : ` ${decision?.text ?? ""}`.trimEnd();
  return {
    action,
    rule,
    version: book.version,
    reason:
      rule === null
        ? "No rule matches, so the question is as its asker wrote it."
        : `The rule "${rule}": ${results.get(rule)}${effect}`,
    to: decision ? null : to,
    quorum: decision ? null : quorum,
    steps: Array.from(results, ([name, result]) => ({ rule: name, result })),
  };
}

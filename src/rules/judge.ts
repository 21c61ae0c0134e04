import { HandraiseError } from "../base/errors.js";
import type { Directory, Identities } from "../questions/directory.js";
import { coversSignIn, meetsRequirement } from "../questions/eligibility.js";
import type { Judgement } from "../questions/policy.js";
import { asWritten, type Ruling, type StoredQuestion } from "../questions/stored-question.js";
import type { Inquiry, RuleBook } from "./rule-book.js";
import { soleOutcome, termsOf, underTerms, whyNotAllowed, withoutApprovingExpiry } from "./terms.js";

export interface Circumstances {
  readonly directory: Directory;
  readonly identities: Identities | undefined;
  readonly isPaused: boolean;
  /** Whether this question is among the share that is audited. */
  isSampled(share: number): boolean;
  readonly explain?: Inquiry["explain"];
}

/** What one version of the rules makes of a question as its asker wrote it. It stores nothing. */
export async function judge(
  book: RuleBook,
  written: StoredQuestion,
  { directory, identities, isPaused, isSampled, explain }: Circumstances,
): Promise<Omit<Judgement, "revision"> & { isDoubtful: boolean }> {
  const { asked } = written;
  let audit: string | undefined;
  const { rule, passedOver, doubts } = await book.find(withRequesterId(written, identities), {
    explain,
    withholds({ name, audit: share }) {
      const obstacle = isPaused ? "automatic decisions are paused" : whyNotAllowed(asked);
      if (obstacle !== undefined || audit !== undefined || share === undefined || !isSampled(share)) return obstacle;
      audit = name;
      return "this question is one of its audits";
    },
  });
  const isDoubtful = doubts.length > 0;
  const { version } = book;
  const ruling: Ruling = { version };
  const applied = rule ?? doubts[0] ?? passedOver;
  if (applied) ruling.rule = applied.name;
  if (audit !== undefined) ruling.audit = audit;
  const question = { ...written, asked: { ...asked, ruling } };
  if (!applied) return { question, isDoubtful, mayGrant: !isPaused, mayAutopilot: !isPaused };

  const forPeople = { isDoubtful, mayGrant: false, mayAutopilot: false };
  if (rule && rule.action !== "ask") {
    const outcome = soleOutcome(asked, rule.action === "allow" ? "approve" : "reject");
    if (outcome === undefined) {
      ruling.isRefused = true;
      return { ...forPeople, question: withoutApprovingExpiry(question) };
    }
    const evidence = { rule: rule.name, version };
    return { ...forPeople, question, decision: { outcome, source: "rule", text: rule.reason ?? null, evidence } };
  }

  ruling.written = { to: asked.to, quorum: asked.quorum, tags: asked.tags, signedInWithin: asked.signedInWithin };
  const isAskersOwn = !rule && !isDoubtful && audit === undefined;
  const terms = { ...(rule && termsOf(rule)), ...(passedOver && audit !== undefined && termsOf(passedOver)) };
  if (isDoubtful) delete terms.onExpiry;
  // A question must not escape a sign-in by being hard to read, whichever rule's audience it gets.
  for (const { signedInWithin } of [...doubts, ...(rule ? [rule] : [])].map(termsOf)) {
    if (!coversSignIn(terms.signedInWithin, signedInWithin)) terms.signedInWithin = signedInWithin;
  }
  return {
    ...forPeople,
    question: isAskersOwn ? question : await underTerms(withoutApprovingExpiry(question), terms, directory),
    mayGrant: !isPaused && !isDoubtful && audit === undefined,
  };
}

/** Judges an edit as if it had been asked. Gives the check on who approves it, for when the question is locked. */
export async function judgeEdit(
  book: RuleBook,
  question: StoredQuestion,
  edited: unknown,
  identities: Identities,
): Promise<(by: string, identities: Identities) => void> {
  const written = withRequesterId(asWritten(question), identities);
  const inquiry: Inquiry = { withholds: () => undefined };
  const before = await book.find(written, inquiry);
  const { rule, doubts } = await book.find({ ...written, asked: { ...written.asked, content: edited } }, inquiry);
  if (rule?.action === "refuse") throw refusedEdit(rule.name, `refuses it${rule.reason ? ` (${rule.reason})` : ""}`);
  const unsure = doubts.find((doubt) => doubt.action === "refuse" && !before.doubts.includes(doubt));
  if (unsure) throw refusedEdit(unsure.name, "may refuse it");
  const stricter = [...doubts, ...(rule?.action === "ask" ? [rule] : [])].find(
    (other) => !coversSignIn(question.asked.signedInWithin, termsOf(other).signedInWithin),
  );
  if (stricter) throw refusedEdit(stricter.name, "needs a more recent sign-in for it");
  return (by, current) => {
    if (rule?.action !== "ask") return;
    const { to, quorum, edit } = termsOf(rule);
    if (edit === false) throw refusedEdit(rule.name, "takes no edits");
    if (meetsRequirement({ to, quorum, requester: question.asked.requester }, [by], current)) return;
    const approvals = quorum?.approvals ?? 1;
    throw refusedEdit(rule.name, approvals > 1 ? `needs ${approvals} approvals for it` : "leaves it to other people");
  };
}

/** A rule names a person once, whichever of their addresses the asker uses. */
function withRequesterId(question: StoredQuestion, identities: Identities | undefined): StoredQuestion {
  const { asked } = question;
  if (asked.requester === undefined || !identities) return question;
  return { ...question, asked: { ...asked, requester: identities.resolve(asked.requester) } };
}

function refusedEdit(rule: string, why: string): HandraiseError {
  const message = `Your edit was not approved: the rule "${rule}" ${why}. Answer without the edit, or reject this and have it asked anew.`;
  return new HandraiseError("invalid_answer", message, { details: { field: "edited", rule } });
}

import type { Directory } from "../questions/directory.js";
import { expiryApproves } from "../questions/doubts.js";
import { coversSignIn } from "../questions/eligibility.js";
import { checkerOf } from "../questions/options/fields.js";
import type { Asked, StoredQuestion } from "../questions/stored-question.js";
import type { Meaning } from "../replies/outcomes.js";
import { type NamedRule, TERMS, type Terms } from "./schema.js";

const checkTerms = checkerOf(TERMS);

export function termsOf(rule: NamedRule): Terms {
  return checkTerms(rule, "");
}

/** The outcome of this meaning, where the question has exactly one. */
export function soleOutcome({ choices }: Asked, meaning: Meaning): string | undefined {
  const found = choices.filter(({ means }) => means === meaning);
  return found.length === 1 ? found[0]?.name : undefined;
}

/** Why no rule can allow this question, whatever it matches. */
export function whyNotAllowed(asked: Asked): string | undefined {
  if (asked.quorum) return "the asker set a quorum";
  if (asked.form) return "the question has a form";
  if (asked.needsPerson) return "the asker needs a person's answer";
  if (asked.signedInWithin !== undefined) return "the asker needs a recent sign-in";
  return soleOutcome(asked, "approve") === undefined ? "not exactly one outcome means approve" : undefined;
}

/** A copy that no deadline approves. Otherwise an asker could pass a rule's audience by setting a short one. */
export function withoutApprovingExpiry(question: StoredQuestion): StoredQuestion {
  const { onExpiry, ...asked } = question.asked;
  return { ...question, asked: onExpiry === undefined || expiryApproves(question) ? asked : { ...asked, onExpiry } };
}

/** A copy of the question with a rule's terms laid over the asker's. None makes it easier to approve. */
export async function underTerms(
  question: StoredQuestion,
  terms: Terms,
  directory: Directory,
): Promise<StoredQuestion> {
  const { to, quorum, deadline, onExpiry, edit, tags, sensitive, signedInWithin, ...rest } = terms;
  const asked: Asked = { ...question.asked, ...rest };
  if (to !== undefined) asked.to = { ...(await directory.describe(to)), strict: true };
  if (quorum) {
    const own = asked.quorum ?? quorum;
    asked.quorum = {
      approvals: Math.max(own.approvals, quorum.approvals),
      veto: own.veto || quorum.veto,
      excludeRequester: own.excludeRequester || quorum.excludeRequester,
    };
    // Each vote has to be an outcome.
    delete asked.freeText;
  }
  if (asked.choices.some(({ name }) => name === onExpiry)) asked.onExpiry = onExpiry;
  if (question.asked.modelApprovals === "confirm") asked.modelApprovals = "confirm";
  if (!coversSignIn(asked.signedInWithin, signedInWithin)) asked.signedInWithin = signedInWithin;
  if (edit === false) asked.edit = false;
  if (tags) asked.tags = [...new Set([...(asked.tags ?? []), ...tags])];
  if (sensitive) asked.sensitive = [...new Set([...(asked.sensitive ?? []), ...sensitive])];
  const { createdAt, deadlineAt } = question;
  const due = deadline === undefined ? deadlineAt : Math.min(createdAt + deadline, deadlineAt ?? Infinity);
  const ruled = { ...question, asked, deadlineAt: due };
  // The rule's default is for the rule's deadline, and never stands in for the approvals that the asker requires.
  const mayDefault = deadline !== undefined && due === createdAt + deadline && !whyNotAllowed(question.asked);
  return onExpiry === undefined || mayDefault ? ruled : withoutApprovingExpiry(ruled);
}

import { oneLine } from "../base/printable.js";
import { meaningOf } from "../questions/quorum.js";
import { countedAnswers, type StoredQuestion, toMaskedRecord } from "../questions/stored-question.js";
import type { Answer } from "../questions/types.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { addDelivery, addressOf, type DeliveryRow, deliveriesOf, parseColumn } from "./delivery-table.js";
import type { ChannelInfo } from "./registry.js";

const LONGEST_REASON = 600;

export type NewestFirst = Iterable<StoredQuestion> | AsyncIterable<StoredQuestion>;

/**
 * Tells those who approved that what followed has failed. Each hears once, about the latest of these questions that they
 * approved. `reason` is a sentence with no sensitive value in it.
 */
export async function queueFailure(
  tx: Transaction,
  foundation: Foundation,
  channels: ChannelInfo[],
  questions: NewestFirst,
  reason: string,
): Promise<void> {
  const told = new Set<string>();
  for await (const question of questions) {
    const approvals = approvalsOf(question).filter(({ by }) => !told.has(by));
    if (approvals.length === 0) continue;
    const sent = (await deliveriesOf(tx, question.id)).filter(
      ({ type, status, retired, channel }) =>
        type === "question" &&
        status === "sent" &&
        !retired &&
        channels.some(({ name, notifies }) => name === channel && notifies),
    );
    const message = `After “${oneLine(toMaskedRecord(question).message, 100)}” was approved: ${oneLine(reason, LONGEST_REASON)}`;
    for (const row of new Set(approvals.flatMap((answer) => messagesOf(answer, sent)))) {
      const payload = { message, receipt: parseColumn(row.receipt) };
      await addDelivery(tx, foundation, { ...addressOf(row), type: "failure", payload });
    }
    for (const { by } of approvals) told.add(by);
  }
}

/** Empty for a decision that nobody was asked for, as by a rule or a grant. */
function approvalsOf(question: StoredQuestion): Answer[] {
  const { decision } = question.progress;
  if (decision?.source !== "person" && decision?.source !== "quorum") return [];
  if (meaningOf(question, decision.outcome) !== "approve") return [];
  return countedAnswers(question).filter(({ outcome }) => meaningOf(question, outcome) === "approve");
}

/** The message that they answered, which may be a shared one. If they answered elsewhere, all that they were sent. */
function messagesOf({ by, channel }: Answer, sent: DeliveryRow[]): DeliveryRow[] {
  const own = sent.filter(({ person }) => person === by);
  const shared = sent.filter(({ person }) => person === "");
  const answered = [...own, ...shared].find((row) => row.channel === channel);
  return answered ? [answered] : own;
}

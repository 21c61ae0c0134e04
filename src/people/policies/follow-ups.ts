import { formatDuration } from "../../base/duration.js";
import { idsOf } from "../../questions/lifecycle.js";
import { saveProgress } from "../../questions/question-table.js";
import { assigneesOf, countedAnswers, type NoticeState, type StoredQuestion } from "../../questions/stored-question.js";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { nextAtWork } from "../calendar.js";
import type { Roster } from "../roster-table.js";
import { whileOpen } from "../routing/cover.js";
import type { PeopleContext } from "../routing/router.js";

export const FOLLOW_UP_TASK = "follow-up";

/** Keeps one job for the question's next reminder or escalation, and none once it is settled. */
export function scheduleFollowUp(
  tx: Transaction,
  { jobs, clock }: Foundation,
  question: StoredQuestion,
  roster: Roster,
): void {
  const { id, progress } = question;
  const reminders = (progress.tellings ?? []).map((notice) => reminderAt(question, notice, roster, clock.now()));
  const times = [...reminders, escalationAt(question)].filter((time) => time !== undefined);
  const runAt = question.status === "open" && times.length > 0 ? Math.min(...times) : undefined;
  if (runAt === progress.followUpAt) return;
  // The time is in the key because a job is removed when it ends, and this may be that job planning the next.
  const keyAt = (time: number): string => `${FOLLOW_UP_TASK}:${id}:${time}`;
  if (progress.followUpAt !== undefined) tx.dequeue(keyAt(progress.followUpAt));
  if (runAt !== undefined) jobs.enqueue(tx, { task: FOLLOW_UP_TASK, key: keyAt(runAt), payload: id, runAt });
  progress.followUpAt = runAt;
}

export async function runFollowUpJob(context: PeopleContext, id: string): Promise<undefined> {
  await whileOpen(context, id, (tx, question) => followUp(tx, context, question));
}

/** Does what is due on a question that is open and locked. After a long outage that is one reminder and one step. */
async function followUp(tx: Transaction, context: PeopleContext, question: StoredQuestion): Promise<void> {
  const { foundation, lifecycle, outbox, router } = context;
  const { clock, audit } = foundation;
  const { progress, asked } = question;
  const roster = await context.roster.read(tx);
  const now = clock.now();
  for (const notice of progress.tellings ?? []) {
    if ((reminderAt(question, notice, roster, now) ?? Number.POSITIVE_INFINITY) > now) continue;
    notice.reminders = { sent: (notice.reminders?.sent ?? 0) + 1, lastAt: now };
    if (progress.claimedBy !== undefined && !asked.quorum && ![progress.claimedBy, ""].includes(notice.person))
      continue;
    const person = notice.person || null;
    audit.append(tx, { type: "question.reminded", ...idsOf(question), data: { person } });
    await outbox.notify(tx, { type: "reminder", person, questionId: question.id });
  }
  const done = progress.escalations?.done ?? 0;
  const step = (escalationAt(question) ?? Number.POSITIVE_INFINITY) <= now ? asked.escalate?.[done] : undefined;
  if (!step) {
    scheduleFollowUp(tx, foundation, question, roster);
    return saveProgress(tx, question);
  }
  const before = assigneesOf(question);
  const because = `is asked because it was not settled within ${formatDuration(now - question.createdAt)}`;
  const assignments = await router.escalate(tx, question, step.to, because);
  const added = assignments.map(({ person }) => person).filter((person) => !before.includes(person));
  progress.escalations = { done: done + 1, lastAt: now };
  // A claim that has led nowhere would keep out the very people who are being called in.
  if (added.length > 0) progress.claimedBy = undefined;
  audit.append(tx, { type: "question.escalated", ...idsOf(question), data: { step: done + 1, to: added } });
  await lifecycle.reassign(tx, question, assignments, null);
}

function escalationAt({ asked, progress, createdAt }: StoredQuestion): number | undefined {
  const step = asked.escalate?.[progress.escalations?.done ?? 0];
  return step && (progress.escalations?.lastAt ?? createdAt) + step.after;
}

/** Counts from when the person was told, and waits for their hours unless the question is urgent. */
function reminderAt(
  question: StoredQuestion,
  { person: id, at, reminders }: NoticeState,
  roster: Roster,
  now: number,
): number | undefined {
  const { remind, priority } = question.asked;
  if (!remind || at === null || (reminders?.sent ?? 0) >= remind.times) return undefined;
  if (countedAnswers(question).some(({ by }) => by === id)) return undefined;
  const due = (reminders?.lastAt ?? at) + remind.every;
  const person = roster.get(id);
  if (!person) return due;
  const atWork = nextAtWork(priority === "urgent" ? { ...person, hours: null } : person, Math.max(due, now));
  return atWork > now ? atWork : due;
}

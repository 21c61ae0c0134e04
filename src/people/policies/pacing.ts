import { isoTime } from "../../base/clock.js";
import type { QuestionChange } from "../../questions/change.js";
import { idsOf } from "../../questions/lifecycle.js";
import { PRIORITIES } from "../../questions/options/schema.js";
import { saveProgress } from "../../questions/question-table.js";
import {
  addresseesOf,
  countedAnswers,
  type NoticeState,
  type StoredQuestion,
} from "../../questions/stored-question.js";
import type { Hold } from "../../questions/types.js";
import type { Transaction } from "../../store/contract.js";
import { nextAtWork } from "../calendar.js";
import type { Roster } from "../roster-table.js";
import type { RoutingContext } from "../routing/router.js";
import type { RoutingRules } from "../settings.js";
import type { Person } from "../types.js";
import { addWorkload, deleteWorkloadExcept, type Held, whoOwes } from "../workload-table.js";
import { raiseAlert } from "./alerts.js";
import { FloodGuard } from "./flood.js";
import { scheduleFollowUp } from "./follow-ups.js";
import {
  endOfPeriod,
  hasLimits,
  holdFor,
  type Load,
  loadsOf,
  lockLoads,
  noteInterruption,
  passesInSilence,
} from "./load.js";
import { scheduleRelease } from "./release.js";

/** Decides when each addressee of a question is told of it, and keeps count of what everyone owes. */
export class Pacing {
  private readonly flood: FloodGuard | undefined;

  constructor(private readonly context: RoutingContext) {
    this.flood = context.settings.flood && new FloodGuard(context.settings.flood);
  }

  /** Returns no promise for a question that has no policy, which is most of them. */
  observe(tx: Transaction, { type, question }: QuestionChange): Promise<void> | undefined {
    if (type === "commented") return undefined;
    const { to, priority, remind, escalate } = question.asked;
    const isGuarded = type === "asked" && priority !== "urgent" && this.context.outbox.reachesPeople;
    const suspect = isGuarded && this.flood?.isClear(question) === false ? this.flood : undefined;
    const hasPolicy = to !== undefined || priority === "low" || remind !== undefined || escalate !== undefined;
    const isTracked =
      question.progress.tellings !== undefined || type === "assigned" || (type === "asked" && hasPolicy);
    return isTracked || suspect ? this.update(tx, { type, question }, isTracked, suspect) : undefined;
  }

  private async update(
    tx: Transaction,
    { type, question }: QuestionChange,
    isTracked: boolean,
    guard?: FloodGuard,
  ): Promise<void> {
    const { foundation, outbox } = this.context;
    const flood = await guard?.find(tx, question);
    if (!flood && !isTracked) return;
    const roster = await this.context.roster.read(tx);
    const { progress } = question;
    const before = progress.tellings ?? [];
    const addressees = addresseesOf(question);
    const involved = [...addressees, ...before.map(({ person }) => person)];
    const withLimits = involved.flatMap((id) => roster.get(id) ?? []).filter(hasLimits);
    if (withLimits.length > 0) lockLoads(tx);
    if (flood) {
      const alert = { code: "flood", cause: flood.source, message: flood.message, questionId: question.id } as const;
      await raiseAlert(tx, foundation, outbox, alert);
    }
    if (question.status === "open") {
      const known = new Set(before.map(({ person }) => person));
      const newcomers = addressees.filter((person) => !known.has(person));
      const told = await this.tell(tx, question, newcomers, roster, flood !== undefined);
      progress.tellings = [...before.filter(({ person }) => addressees.includes(person)), ...told];
    }
    const isShort = question.status === "open" && progress.alert !== undefined;
    if (isShort) addDebt(tx, question, "", "unrouted", null);
    if (type !== "asked") await this.dropSettledDebts(tx, question, isShort, withLimits);
    scheduleFollowUp(tx, foundation, question, roster);
    // An answer is saved by whoever counts it.
    if (question.status === "open" && type !== "answered") saveProgress(tx, question);
  }

  private async tell(
    tx: Transaction,
    question: StoredQuestion,
    ids: string[],
    roster: Roster,
    isFlood: boolean,
  ): Promise<NoticeState[]> {
    const { foundation } = this.context;
    const now = foundation.clock.now();
    const limited = ids.flatMap((id) => roster.get(id) ?? []).filter(hasLimits);
    const loads = await loadsOf(tx, limited, now);
    return ids.map((id) => {
      const person = roster.get(id);
      const held = firstHold(question, person, loads.get(id), { now, isFlood, settings: this.context.settings });
      const dueAt = held?.until ? Date.parse(held.until) : null;
      const line = !held ? null : held.why === "digest" || held.why === "flood" ? held.why : "queue";
      if (id !== "" || held) addDebt(tx, question, id, line, dueAt);
      if (!held) {
        noteInterruption(tx, person, now);
        return { person: id, at: now };
      }
      if (dueAt !== null) scheduleRelease(tx, foundation, id, dueAt);
      foundation.audit.append(tx, { type: "question.held", ...idsOf(question), data: { person: id || null, ...held } });
      return { person: id, at: null, held };
    });
  }

  /** Whoever has answered, passed it on or been overtaken has room for their next question. */
  private async dropSettledDebts(
    tx: Transaction,
    question: StoredQuestion,
    isShort: boolean,
    withLimits: Person[],
  ): Promise<void> {
    const { foundation } = this.context;
    const voters = new Set(countedAnswers(question).map(({ by }) => by));
    const owing = question.status === "open" ? addresseesOf(question).filter((id) => !voters.has(id)) : [];
    if (isShort) owing.push("");
    for (const { person } of withLimits.length > 0 ? await whoOwes(tx, question.id) : []) {
      if (!owing.includes(person) && withLimits.some(({ id, limits }) => id === person && limits.open))
        scheduleRelease(tx, foundation, person, foundation.clock.now());
    }
    deleteWorkloadExcept(tx, question.id, owing);
  }
}

/** What keeps a question from being sent to someone at once, if anything does. */
export function firstHold(
  question: StoredQuestion,
  person: Person | undefined,
  load: Load | undefined,
  { now, isFlood, settings }: { now: number; isFlood: boolean; settings: RoutingRules },
): Hold | undefined {
  const {
    asked: { priority = "normal" },
    deadlineAt,
  } = question;
  const period = isFlood ? settings.flood?.per : priority === "low" ? settings.digestEvery : undefined;
  if (period !== undefined) {
    const due = person ? nextAtWork(person, endOfPeriod(now, period)) : endOfPeriod(now, period);
    // A digest must leave at least half of the time to answer.
    const isInTime = deadlineAt === null || due - now <= (deadlineAt - now) / 2;
    if (isFlood || isInTime) return { why: isFlood ? "flood" : "digest", until: isoTime(due) };
  }
  return person && holdFor(person, passesInSilence(question) ? undefined : load, priority, now);
}

function addDebt(tx: Transaction, question: StoredQuestion, person: string, held: Held, dueAt: number | null): void {
  const place = passesInSilence(question) ? 0 : PRIORITIES.indexOf(question.asked.priority ?? "normal");
  addWorkload(tx, { question_id: question.id, person, priority: place, held, due_at: dueAt });
}

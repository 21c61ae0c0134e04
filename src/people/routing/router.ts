import type { Outbox } from "../../delivery/outbox.js";
import { isExcludedRequester, obstacleTo } from "../../questions/eligibility.js";
import type { Lifecycle } from "../../questions/lifecycle.js";
import { idsOf } from "../../questions/lifecycle.js";
import { dissentingVotes } from "../../questions/quorum.js";
import { assigneesOf, countedAnswers, type StoredQuestion } from "../../questions/stored-question.js";
import type { Assignment, Audience } from "../../questions/types.js";
import type { Reader, Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { identitiesIn } from "../identities.js";
import { raiseAlert } from "../policies/alerts.js";
import { hasLimits, type Load, loadsOf, lockLoads } from "../policies/load.js";
import { rankPeople } from "../ranking/rank.js";
import type { Roster, RosterTable } from "../roster-table.js";
import type { RoutingRules } from "../settings.js";
import { type LiveHistory, subjectOf } from "../track-record.js";
import type { Person } from "../types.js";
import { countWorkloadAhead } from "../workload-table.js";
import { describeAudience } from "./audience.js";
import type { Situation } from "./best.js";
import { NewcomerTurns } from "./newcomer-turns.js";
import { isBestOnly, nextBestWithin, poolOf } from "./pool.js";
import { type Need, Selection } from "./selection.js";

/** What is needed to decide who has a question, and when they are told. */
export interface RoutingContext {
  readonly foundation: Foundation;
  readonly outbox: Outbox;
  readonly roster: RosterTable;
  readonly history: LiveHistory;
  readonly settings: RoutingRules;
}

/** What is needed to change stored questions too. It is apart because `Lifecycle` itself is built on a `Router`. */
export interface PeopleContext extends RoutingContext {
  readonly router: Router;
  readonly lifecycle: Lifecycle;
}

/** Decides who has a question. */
export class Router {
  private readonly turns = new NewcomerTurns();

  constructor(private readonly context: RoutingContext) {}

  /** The first ranking in a process reads the whole track record, which must not hold up other writers. */
  async prepare({ asked: { to } }: StoredQuestion, mayEscalate = false): Promise<void> {
    const { history, foundation, settings } = this.context;
    const mayRank = mayEscalate || [to, settings.fallback].some((audience) => audience && isBestOnly(audience));
    if (mayRank) await history.refresh(foundation.store);
  }

  /** Those who are `kept`, and more from the audience, the deputies of those `leaving`, or the fallback. */
  async assign(
    tx: Transaction,
    question: StoredQuestion,
    kept: Assignment[],
    leaving: string[] = [],
  ): Promise<Assignment[]> {
    const { to } = question.asked;
    const selection = await this.begin(tx, question, kept, to);
    if (to !== undefined) await selection.draw(to);
    if (selection.missing > 0 && leaving.length > 0) {
      // A deputy needs the skills that a new question would ask of them.
      const { skills } = to === undefined ? {} : describeAudience(to, await this.context.roster.read(tx));
      await selection.draw({ people: leaving, ...(to && skills?.length && { skills, best: isBestOnly(to) }) });
    }
    if (to === undefined) {
      // With nobody left to have it, it is for anyone again.
      if (selection.assignments.length === 0) question.progress.handedOver = undefined;
      return selection.assignments;
    }
    const shortage = await this.fallBack(selection);
    if (shortage && shortage !== question.progress.alert) await this.alert(tx, question, shortage, selection);
    question.progress.alert = selection.missing > 0 ? shortage : undefined;
    return selection.assignments;
  }

  /** Assigns a question again, without the person `leaving`. Undefined if they have voted: their vote keeps its place. */
  async reconsider(
    tx: Transaction,
    question: StoredQuestion,
    leaving?: string,
  ): Promise<{ assignments: Assignment[]; isChanged: boolean } | undefined> {
    const { assignments: current = [], alert } = question.progress;
    const identities = identitiesIn(await this.context.roster.read(tx));
    if (countedAnswers(question).some(({ by }) => identities.resolve(by) === leaving)) return undefined;
    const kept = current.filter(({ person }) => identities.resolve(person) !== leaving);
    const assignments = await this.assign(tx, question, kept, leaving === undefined ? [] : [leaving]);
    const before = assigneesOf(question);
    const isSame = assignments.length === before.length && assignments.every(({ person }) => before.includes(person));
    return { assignments, isChanged: !isSame || alert !== question.progress.alert };
  }

  /** Those who have it, and at least one more. */
  async escalate(
    tx: Transaction,
    question: StoredQuestion,
    to: Audience | undefined,
    because: string,
  ): Promise<Assignment[]> {
    const kept = question.progress.assignments ?? [];
    const selection = await this.begin(tx, question, kept);
    selection.widen();
    await selection.draw(to ?? nextBestWithin(question.asked.to, await this.context.roster.read(tx)), [because]);
    const shortage = await this.fallBack(selection);
    if (shortage) await this.alert(tx, question, `It could not be escalated. ${shortage}`, selection);
    return selection.assignments;
  }

  /** What `assign` would do, with nothing stored. */
  async rehearse(
    question: StoredQuestion,
    to: Audience,
  ): Promise<{ selection: Selection; shortage: string | undefined }> {
    const { store } = this.context.foundation;
    const situation = this.situation(store, question, await this.context.roster.read(), question.createdAt);
    const selection = new Selection([], needOf(question, situation.roster), situation);
    await selection.draw(to);
    return { selection, shortage: await this.fallBack(selection) };
  }

  /** The loads of those who are likely to be ranked for `to` come in the same round trip as the roster. */
  private async begin(
    tx: Transaction,
    question: StoredQuestion,
    kept: Assignment[],
    to?: Audience,
  ): Promise<Selection> {
    const { roster, foundation } = this.context;
    const now = foundation.clock.now();
    const likely = to !== undefined && isBestOnly(to) ? peopleIn(to, roster.lastKnown) : [];
    const likelyIds = new Set(likely.map(({ id }) => id));
    roster.freeze(tx);
    if (likely.some(hasLimits)) lockLoads(tx);
    if (likely.length > 0) countWorkloadAhead(tx, [...likelyIds]);
    const situation = this.situation(tx, question, await roster.read(tx), now);
    const loads = (people: readonly Person[]): Promise<Map<string, Load>> => {
      if (people.some(hasLimits)) lockLoads(tx);
      const isAnnounced = people.every(({ id }) => likelyIds.has(id));
      return loadsOf(tx, isAnnounced ? likely.map(({ id }) => situation.roster.get(id) as Person) : people, now);
    };
    return new Selection(byId(kept, situation.roster), needOf(question, situation.roster), {
      ...situation,
      loads,
      isNewcomersTurn: () => this.turns.take(tx),
    });
  }

  private situation(reader: Reader, question: StoredQuestion, roster: Roster, now: number): Situation {
    return {
      roster,
      now,
      rate: async (people, skills) => {
        const { history } = this.context;
        // A question that is being asked has just been through `prepare`.
        const isPrepared = reader !== this.context.foundation.store && question.progress.assignments === undefined;
        const past = (isPrepared && history.lastKnown) || (await history.read(reader));
        return rankPeople(people, past, { skills, ...subjectOf(question) }, now);
      },
      loads: (people) => loadsOf(reader, people, now),
      isNewcomersTurn: () => this.turns.isNext(reader),
    };
  }

  /** Gives the reason for the shortage, if there was one. */
  private async fallBack(selection: Selection): Promise<string | undefined> {
    if (selection.missing === 0) return undefined;
    const shortage = selection.explain();
    const { fallback } = this.context.settings;
    if (fallback !== undefined) await selection.draw(fallback, ["is the fallback, as too few others are eligible"]);
    return shortage;
  }

  private async alert(
    tx: Transaction,
    question: StoredQuestion,
    shortage: string,
    selection: Selection,
  ): Promise<void> {
    const { foundation, outbox } = this.context;
    const fellBack = selection.missing === 0;
    const next = fellBack
      ? "It went to the fallback."
      : "It stays open: correct the roster, hand it to someone, or set routing.fallback.";
    foundation.audit.append(tx, {
      type: "question.unroutable",
      ...idsOf(question),
      data: { reason: shortage, fellBack },
    });
    await raiseAlert(tx, foundation, outbox, {
      code: "nobody_eligible",
      cause: shortage,
      message: `Question ${question.id}: ${shortage} ${next}`,
      questionId: question.id,
    });
  }
}

function peopleIn(to: Audience, roster: Roster): Person[] {
  const people = poolOf(to, roster).candidates.map(({ id }) => roster.get(id));
  return people.filter((person) => person !== undefined);
}

/** An assignment may hold an address that has since become someone's contact. */
function byId(assignments: readonly Assignment[], roster: Roster): Assignment[] {
  const resolved = assignments.map((held) => ({ ...held, person: identitiesIn(roster).resolve(held.person) }));
  return [...new Map(resolved.map((held) => [held.person, held])).values()];
}

function needOf(question: StoredQuestion, roster: Roster): Need {
  const identities = identitiesIn(roster);
  const { quorum, priority = "normal" } = question.asked;
  return {
    seats: quorum?.approvals ?? 1,
    dissenting: dissentingVotes(question),
    priority,
    deadlineAt: question.deadlineAt,
    voted: countedAnswers(question).map(({ by }) => identities.resolve(by)),
    passedBy: (question.progress.passedBy ?? []).map((name) => identities.resolve(name)),
    obstacleTo: (act, person) => obstacleTo(act, question, person, identities),
    isExcluded: (person) => isExcludedRequester(question.asked, person, identities),
  };
}

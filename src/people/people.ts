import { isoTime } from "../base/clock.js";
import { HandraiseError } from "../base/errors.js";
import { checkTextSize } from "../base/limits.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { fold } from "../base/words.js";
import { idsOf } from "../questions/lifecycle.js";
import { scrub, secretsOf } from "../questions/masks.js";
import { prepareQuestion } from "../questions/prepare.js";
import { openAssigneesAmong } from "../questions/question-queries.js";
import { listAlsoUnder } from "../questions/question-table.js";
import { type StoredQuestion, toRecord } from "../questions/stored-question.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { checkMoment, checkRank, checkRecord } from "./check-work.js";
import { deletePerson, withoutDeleted } from "./delete-person.js";
import { identitiesIn } from "./identities.js";
import { loadsOf } from "./policies/load.js";
import { firstHold } from "./policies/pacing.js";
import { scheduleRelease } from "./policies/release.js";
import { applyChange, checkProfile } from "./profile.js";
import { rankPeople } from "./ranking/rank.js";
import { levelOf } from "./ranking/skills.js";
import { revokeAccess } from "./revoke-access.js";
import { addressKey, conflicts, mergeRoster } from "./roster.js";
import { changesTo, refuseLockingOut } from "./roster-changes.js";
import type { Roster } from "./roster-table.js";
import { cover, scheduleCover } from "./routing/cover.js";
import type { PeopleContext } from "./routing/router.js";
import { addVerdict, addWork, summarise } from "./track-record.js";
import type * as Public from "./types.js";
import { whoHasQueue } from "./workload-table.js";

const CODE = "invalid_input";
const ROUTE_FIELDS = ["message", "topic", "tags", "to", "quorum", "priority", "requester", "deadline", "at"];

/** Passes a verdict on to the rule or the autopilot that made the decision, if one did. */
type VerdictObserver = (
  tx: Transaction,
  question: StoredQuestion,
  review: { verdict: "right" | "wrong"; by: string | null; at: string; note: string | null },
) => Promise<unknown>;

/** Profiles are handed out as copies, because the roster in memory is shared. */
export class PeopleService implements Public.People {
  readonly #context: PeopleContext;
  readonly #foundation: Foundation;
  readonly #onVerdict: VerdictObserver;

  constructor(context: PeopleContext, onVerdict: VerdictObserver) {
    this.#onVerdict = onVerdict;
    this.#context = context;
    this.#foundation = context.foundation;
  }

  async put(input: Public.PersonInput, { by }: { by?: string } = {}): Promise<Public.Person> {
    const change = checkProfile(input);
    const [person] = await this.#change(by, (roster) => {
      const changed = [applyChange(roster.get(change.id), change)];
      const [conflict] = change.contacts || change.deputy || change.leave ? conflicts(roster, changed) : [];
      if (conflict) throw new HandraiseError(CODE, conflict.message);
      return changed;
    });
    return structuredClone(person as Public.Person);
  }

  async get(id: string): Promise<Public.Person> {
    return structuredClone(known(await this.#listed(), id));
  }

  async find(id: string): Promise<Public.Person | null> {
    return structuredClone((await this.#listed()).get(id) ?? null);
  }

  async findByContact(channel: string, address: string): Promise<Public.Person | null> {
    if (typeof channel !== "string" || typeof address !== "string") return null;
    return structuredClone((await this.#context.roster.byContact(channel, address)) ?? null);
  }

  async list(filter: Public.PeopleFilter = {}): Promise<Public.Person[]> {
    refuseUnknownKeys(filter, ["group", "skill", "all"], "The filter", CODE);
    const [group, skill] = [filter.group, filter.skill].map(
      (name) => name && fold(checkName(name, "The filter", CODE)),
    );
    const matches = (person: Public.Person): boolean =>
      (person.active || filter.all === true) &&
      (!group || person.groups.includes(group)) &&
      (!skill || levelOf(person, skill) > 0);
    return structuredClone([...(await this.#listed()).values()].filter(matches));
  }

  /** The move is done here so that it can be reported. Its job is the safety net, should this process die first. */
  async deactivate(id: string, { by }: { by?: string } = {}): Promise<Public.Deactivation> {
    const { store, clock } = this.#foundation;
    const [person] = await this.#change(
      by,
      (roster) => [{ ...known(roster, id), active: false }],
      clock.now() + store.leaseMs,
    );
    return { person: structuredClone(person as Public.Person), moved: await cover(this.#context, id) };
  }

  async delete(id: string, { by }: { by?: string } = {}): Promise<Pick<Public.Deactivation, "moved">> {
    const actor = by === undefined ? null : identitiesIn(await this.#listed()).resolve(checkName(by, "by", CODE));
    const { moved } = await this.deactivate(id, { by });
    await this.#foundation.store.transaction((tx) => deletePerson(tx, this.#context, id, actor));
    await (await import("../store/sqlite/compact.js")).wipeOrWarn(this.#foundation);
    return { moved };
  }

  async import(
    roster: string | Uint8Array,
    options: { name?: string; dryRun?: boolean; by?: string } = {},
  ): Promise<Public.RosterImport> {
    refuseUnknownKeys(options, ["name", "dryRun", "by"], "The options", CODE);
    if (typeof roster !== "string" && !(roster instanceof Uint8Array)) {
      throw new HandraiseError(CODE, "Pass the roster file's text or bytes.");
    }
    const file = await (await import("./import/read-roster.js")).readRoster(roster, options.name);
    let before = await this.#listed();
    const merge = (latest: Roster): Public.Person[] => {
      before = latest;
      return mergeRoster(latest, file);
    };
    const ids = (options.dryRun ? merge(before) : await this.#change(options.by, merge)).map(({ id }) => id);
    const { ignoredColumns } = file;
    return { added: ids.filter((id) => !before.has(id)), updated: ids.filter((id) => before.has(id)), ignoredColumns };
  }

  async record(input: Public.RecordInput | readonly Public.RecordInput[]): Promise<void> {
    const { store, clock } = this.#foundation;
    const works = [input].flat().map((work) => checkRecord(work, clock.now()));
    const roster = await this.#listed();
    for (const { person } of works) known(roster, person);
    await store.transaction(async (tx) => {
      for (const work of works) addWork(tx, work);
    });
  }

  async verdict(questionId: string, verdict: { correct: boolean; by?: string; note?: string }): Promise<void> {
    const { lifecycle } = this.#context;
    const { store, audit, limits } = this.#foundation;
    refuseUnknownKeys(verdict, ["correct", "by", "note"], "A verdict", CODE);
    const { correct, by, note } = verdict;
    if (typeof correct !== "boolean") throw new HandraiseError(CODE, "correct must be true or false.");
    if (note !== undefined && typeof note !== "string") throw new HandraiseError(CODE, "note must be text.");
    checkTextSize(note ?? "", "The note", "reply", limits);
    const actor =
      by === undefined ? null : identitiesIn(await this.#context.roster.read()).resolve(checkName(by, "by", CODE));
    const question = await lifecycle.load(questionId);
    if (question.status !== "decided") {
      throw new HandraiseError(
        "wrong_status",
        `Question ${question.id} is ${question.status}, so it has no decision to judge.`,
      );
    }
    const data = { correct, note: scrub(note, secretsOf(toRecord(question))) };
    await store.transaction(async (tx) => {
      addVerdict(tx, await lifecycle.lock(tx, question), correct);
      const review = { by: actor, at: isoTime(this.#foundation.clock.now()), note: data.note ?? null };
      await this.#onVerdict(tx, question, { verdict: correct ? "right" : "wrong", ...review });
      audit.append(tx, { type: "question.verdict", ...idsOf(question), actor, data });
    });
  }

  async trackRecord(id: string): Promise<Public.TrackRecord> {
    return summarise(this.#foundation.store, known(await this.#listed(), id).id);
  }

  async rank(input: Public.RankInput = {}): Promise<Public.Ranked[]> {
    const { store, clock } = this.#foundation;
    const { at, among, ...work } = checkRank(input, clock.now());
    const roster = await this.#context.roster.read();
    const people = among
      ? [...new Set(among)].map((id) => known(roster, id))
      : [...roster.values()].filter(({ active }) => active);
    const ratings = rankPeople(people, await this.#context.history.read(store), work, at);
    return ratings.map(({ person, score, reasons }) => ({ person, score, reasons: reasons() }));
  }

  async route(input: Public.RouteInput = {}): Promise<Public.Route> {
    refuseUnknownKeys(input, ROUTE_FIELDS, "What to route", CODE);
    const { store, clock } = this.#foundation;
    const { at, message, topic, to = "best", ...options } = input;
    const now = checkMoment(at, clock.now());
    const roster = await this.#context.roster.read();
    const request = { ...options, to, message: message || "?", topic: topic ?? undefined };
    const { question } = await prepareQuestion(
      request,
      {},
      { ...this.#foundation, clock: { ...clock, now: () => now } },
    );
    question.asked.requester &&= identitiesIn(roster).requesterNamed(question.asked.requester);
    const { selection, shortage } = await this.#context.router.rehearse(question, to);
    const loads = await loadsOf(
      store,
      selection.assignments.flatMap(({ person }) => roster.get(person) ?? []),
      now,
    );
    const circumstances = { now, isFlood: false, settings: this.#context.settings };
    return {
      assignments: selection.assignments.map((assignment) => {
        const held = firstHold(question, roster.get(assignment.person), loads.get(assignment.person), circumstances);
        return held ? { ...assignment, held } : assignment;
      }),
      passedOver: Array.from(selection.passedOver, ([person, reasons]) => ({ person, reasons: reasons() })),
      alert: shortage ?? null,
    };
  }

  async #listed(): Promise<Roster> {
    return withoutDeleted(await this.#context.roster.read());
  }

  #change(
    by: string | undefined,
    change: (roster: Roster) => Public.Person[],
    coverAt?: number,
  ): Promise<Public.Person[]> {
    return this.#foundation.store.transaction(async (tx) => {
      let before: Roster = new Map();
      const changed = await this.#context.roster.change(tx, (roster) => {
        before = roster;
        return change(withoutDeleted(roster));
      });
      const actor = by === undefined ? null : identitiesIn(before).resolve(checkName(by, "by", CODE));
      if (actor && changed.some(({ id, active }) => id === actor && !active))
        await refuseLockingOut(tx, actor, before, this.#foundation.clock.now());
      for (const person of changed) {
        const { id, active, groups } = person;
        const data = { person: id, groups, changes: changesTo(before.get(id), person) };
        this.#foundation.audit.append(tx, { type: active ? "person.saved" : "person.deactivated", actor, data });
      }
      // Also on coming back, for what was issued while they were away, or outlived a deactivation by an older release.
      const switched = changed.filter(({ id, active }) => active !== (before.get(id)?.active ?? true));
      await revokeAccess(tx, this.#foundation, switched, before);
      await listUnderIds(tx, changed, before);
      await this.#followChange(tx, changed, before, coverAt);
      return changed;
    });
  }

  /** New hours or limits may free held questions, leave may move some, and a new person may take those that nobody has. */
  async #followChange(
    tx: Transaction,
    changed: readonly Public.Person[],
    before: Roster,
    coverAt: number | undefined,
  ): Promise<void> {
    const now = this.#foundation.clock.now();
    for (const { person } of await whoHasQueue(tx, ["", ...changed.map(({ id }) => id)])) {
      (person === "" ? scheduleCover : scheduleRelease)(tx, this.#foundation, person, now);
    }
    for (const person of changed) {
      const old = before.get(person.id);
      const mayBeAway = [old, person].some((one) => one && (!one.active || one.leave.length > 0));
      if (mayBeAway || hasLostStanding(old, person)) scheduleCover(tx, this.#foundation, person.id, coverAt ?? now);
    }
  }
}

/** Open questions that were assigned to an address are listed for the person who has now been given it. */
async function listUnderIds(tx: Transaction, changed: readonly Public.Person[], before: Roster): Promise<void> {
  const addresses = changed.flatMap(({ id, contacts }) =>
    Object.values(contacts).filter((address) => !Object.values(before.get(id)?.contacts ?? {}).includes(address)),
  );
  if (addresses.length === 0) return;
  const identities = identitiesIn(new Map([...before, ...changed.map((person) => [person.id, person] as const)]));
  for (const { person: name } of await openAssigneesAmong(tx, addresses.map(addressKey))) {
    listAlsoUnder(tx, name, identities.resolve(name));
  }
}

/** Leaving a group or losing a skill may put someone outside a strict audience. */
function hasLostStanding(before: Public.Person | undefined, after: Public.Person): boolean {
  if (!before) return false;
  const lostSkill = Object.keys(before.skills).some(
    (skill) => levelOf(before, skill) > 0 && levelOf(after, skill) === 0,
  );
  return lostSkill || before.groups.some((group) => !after.groups.includes(group));
}

function known(roster: Roster, id: string): Public.Person {
  const person = roster.get(id);
  if (person) return person;
  const hint = didYouMean(String(id), roster.keys()) || " Add them first, with `handraise people add` or people.put.";
  throw new HandraiseError("not_found", `${JSON.stringify(String(id).slice(0, 80))} is not on the roster.${hint}`);
}

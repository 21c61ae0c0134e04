import { isoTime } from "../../base/clock.js";
import type { Act, Obstacle } from "../../questions/eligibility.js";
import type { Assignment, Audience, Priority } from "../../questions/types.js";
import { leaveAt, nextAtWork } from "../calendar.js";
import { levelOf } from "../ranking/skills.js";
import { chooseBest, type Situation } from "./best.js";
import { type Candidate, type Pool, poolOf } from "./pool.js";

const MOST_EXPLAINED = 5;

export interface Need {
  /** How many different people must be able to answer. */
  seats: number;
  /** Each vote against the leading outcome takes one more person to make up for. */
  dissenting: number;
  priority: Priority;
  deadlineAt: number | null;
  voted: readonly string[];
  passedBy: readonly string[];
  obstacleTo(act: Act, person: string): Obstacle | undefined;
  /** Whether this is a requester who may not approve. */
  isExcluded(person: string): boolean;
}

/** Fills the seats of one question from one audience after another, and keeps the reasons. */
export class Selection {
  /** Why, for each person. Most are never read, so they are put into words on demand. */
  readonly passedOver = new Map<string, () => string[]>();
  private readonly problems: string[] = [];
  /** How many had it before an escalation. */
  private already = 0;

  constructor(
    readonly assignments: Assignment[],
    private readonly need: Need,
    private readonly situation: Situation,
  ) {}

  /** The people who have it and can be expected to answer. */
  get able(): number {
    return this.assignments.filter(({ person }) => this.need.voted.includes(person) || !this.unableBecause(person))
      .length;
  }

  get missing(): number {
    return Math.max(0, this.need.seats + this.need.dissenting - this.able, this.already + 1 - this.able);
  }

  /** Asks for one more than have it now. */
  widen(): void {
    this.already = this.able;
  }

  /** Why there are too few. */
  explain(): string {
    const causes = [
      ...this.assignments.map(({ person }) => [person, this.unableBecause(person)]),
      ...[...this.passedOver].filter(([id]) => !this.has(id)).map(([id, reasons]) => [id, reasons()[0]]),
    ].flatMap(([id, cause]) => (cause && this.situation.roster.has(id ?? "") ? [`${id} ${cause}.`] : []));
    const { seats, dissenting } = this.need;
    const noMore = `${dissenting > 0 ? "The votes disagree. " : ""}Nobody else is eligible.`;
    const tooFew = this.able < seats ? `Too few people are eligible: ${this.able} of ${seats}.` : noMore;
    const lead = this.able === 0 ? "Nobody is eligible." : tooFew;
    const more = causes.length > MOST_EXPLAINED ? [`${causes.length - MOST_EXPLAINED} more cannot answer either.`] : [];
    return [lead, ...new Set(this.problems), ...causes.slice(0, MOST_EXPLAINED), ...more].join(" ");
  }

  /** `because` goes before the reasons of all who are added. */
  async draw(to: Audience, because: readonly string[] = []): Promise<void> {
    const { roster } = this.situation;
    const pool = poolOf(to, roster);
    this.problems.push(...pool.problems);
    const free = pool.candidates.filter(
      ({ id }) => !this.has(id) && !this.assignments.some((a) => a.standsInFor === id),
    );
    const fit = free.filter(({ id }) => this.passes(id, this.unfitBecause(id, pool)));
    const present = fit.filter(({ id }) => this.passes(id, this.awayBecause(id)));
    if (pool.best) await this.drawBest(present, pool, because);
    else for (const candidate of present) this.add(candidate.id, [...because, ...this.claimsOf(candidate, pool)]);

    // A named person's deputy is always asked; the deputy of one of many, only where the rest are too few.
    const isPresent = new Set(present);
    for (const { id, named } of fit.filter((candidate) => !isPresent.has(candidate))) {
      if (this.need.isExcluded(id) || (this.missing === 0 && (!named || pool.best))) continue;
      const deputy = this.deputyFor(id, pool);
      if (deputy) this.add(deputy, [...because, `stands in for ${id}, who ${this.awayBecause(id)}`], id);
      else if (roster.get(id)?.active && !pool.best)
        this.add(id, [...because, `${this.awayBecause(id)}, and has no deputy`]);
    }
  }

  private async drawBest(present: readonly Candidate[], pool: Pool, because: readonly string[]): Promise<void> {
    const { roster } = this.situation;
    const people = present
      .map(({ id }) => (this.passes(id, this.unableBecause(id)) ? roster.get(id) : undefined))
      .filter((person) => person !== undefined);
    if (people.length === 0 || this.missing === 0) return;
    const places = { count: this.missing, skills: pool.skills, priority: this.need.priority };
    const isRoutine = this.need.seats === 1 && this.need.passedBy.length + this.assignments.length === 0;
    for (const { person, isChosen, reasons } of await chooseBest(people, { ...places, isRoutine }, this.situation)) {
      const claim = isChosen ? present.find(({ id }) => id === person)?.reason : undefined;
      if (isChosen) this.add(person, [...because, ...(claim ? [claim] : []), ...reasons()]);
      else this.passedOver.set(person, reasons);
    }
  }

  private deputyFor(id: string, pool: Pool): string | undefined {
    const { roster, now } = this.situation;
    const tried = new Set<string>();
    for (let away = roster.get(id); away && !tried.has(away.id); ) {
      tried.add(away.id);
      const deputy = leaveAt(away, now)?.deputy ?? away.deputy;
      if (deputy === null) return undefined;
      const canStandIn =
        !this.awayBecause(deputy) && !this.unfitBecause(deputy, pool) && !this.need.obstacleTo("standIn", deputy);
      if (canStandIn) return this.has(deputy) ? undefined : deputy;
      if (!this.awayBecause(deputy)) return undefined;
      away = roster.get(deputy);
    }
    return undefined;
  }

  private claimsOf({ id, reason }: Candidate, { skills }: Pool): string[] {
    const person = this.situation.roster.get(id);
    const declared = person ? skills.map((skill) => `declares ${skill} at ${levelOf(person, skill)}`) : [];
    return reason ? [reason, ...declared] : declared;
  }

  private unfitBecause(id: string, { skills }: Pool): string | undefined {
    if (this.need.passedBy.includes(id)) return "has passed it on";
    if (this.need.obstacleTo("beAssigned", id) === "outside") return "is outside the audience, which is strict";
    const person = this.situation.roster.get(id) ?? { skills: {} };
    const lacking = skills.filter((skill) => levelOf(person, skill) === 0);
    return lacking.length > 0 ? `lacks the skill ${lacking.join(", ")}` : undefined;
  }

  private awayBecause(id: string): string | undefined {
    const person = this.situation.roster.get(id);
    if (person?.active === false) return "is deactivated";
    const leave = person && leaveAt(person, this.situation.now);
    return leave && `is on leave until ${leave.until}`;
  }

  private unableBecause(id: string): string | undefined {
    const { roster, now } = this.situation;
    const { deadlineAt, priority } = this.need;
    const person = roster.get(id);
    if (this.need.isExcluded(id)) return "is the requester, who may not approve";
    if (!person) return roster.size > 0 ? "is not on the roster" : undefined;
    const backAt = deadlineAt === null || priority === "urgent" ? now : nextAtWork(person, now);
    const isTooLate = backAt > now && backAt >= (deadlineAt ?? 0);
    return this.awayBecause(id) ?? (isTooLate ? "is not at work before the deadline" : undefined);
  }

  private passes(id: string, obstacle: string | undefined): boolean {
    if (obstacle) this.passedOver.set(id, () => [obstacle]);
    return !obstacle;
  }

  private has(id: string): boolean {
    return this.assignments.some(({ person }) => person === id);
  }

  private add(person: string, reasons: string[], standsInFor?: string): void {
    this.passedOver.delete(person);
    this.assignments.push({ person, at: isoTime(this.situation.now), reasons, ...(standsInFor && { standsInFor }) });
  }
}

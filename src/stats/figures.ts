import type { Result } from "../questions/question-table.js";
import type { Figures } from "./types.js";

/** Counts questions into `Figures`. */
export class Tally {
  readonly counts: Record<Result | "open" | "alone", number> = {
    approved: 0,
    changed: 0,
    answered: 0,
    autopilot: 0,
    rule: 0,
    grant: 0,
    expired: 0,
    withdrawn: 0,
    open: 0,
    alone: 0,
  };
  private readonly waits: number[] = [];

  add(result: keyof Tally["counts"], waitedMs: number): void {
    this.counts[result]++;
    if (result === "approved" || result === "changed" || result === "answered") this.waits.push(waitedMs);
  }

  figures(): Figures {
    const { approved, changed, answered, autopilot, rule, grant, expired, withdrawn, open, alone } = this.counts;
    const byPeople = approved + changed + answered;
    const putToPeople = byPeople + expired + withdrawn + open;
    const saved = autopilot + rule + grant;
    const waits = Float64Array.from(this.waits).sort();
    const percentile = (share: number): number => waits[Math.ceil(share * waits.length) - 1] as number;
    const median = (percentile(0.5) + (waits[Math.floor(waits.length / 2)] as number)) / 2;
    return {
      questions: putToPeople + saved,
      byPeople,
      byAutopilot: autopilot,
      byRule: rule,
      byGrant: grant,
      interruptionsSaved: saved,
      expired,
      withdrawn,
      open,
      solvedAlone: alone,
      interventionRate: share(putToPeople, putToPeople + saved + alone),
      changed,
      changeRate: share(changed, approved + changed),
      timeToAnswer: waits.length === 0 ? null : { medianMs: median, p90Ms: percentile(0.9) },
    };
  }
}

export function tallyIn<Key>(tallies: Map<Key, Tally>, key: Key): Tally {
  const tally = tallies.get(key) ?? new Tally();
  tallies.set(key, tally);
  return tally;
}

function share(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}

import { DAY_MS, HOUR_MS } from "../../base/duration.js";
import type { Terms } from "./terms.js";

/** How many pieces of work the features look back over. */
export const WINDOW = 1000;

export interface Work {
  readonly person: number;
  readonly at: number;
  readonly terms: Terms;
}

/** The ways in which two pieces of work can be alike: one for each list of `Terms`, and last merely being work. */
const WAYS = 5;
/** Work fades by the clock, and by how much has come since. Which of these suits a team is for the weights to say. */
const FADES_MS = [HOUR_MS, DAY_MS, 7 * DAY_MS, 60 * DAY_MS];
const FADES_AFTER = [2, 20];
const FADES = FADES_MS.length + FADES_AFTER.length + 1;
/** For each way and fade: a person's share of all such work, and their one closest piece. */
export const FEATURES = 2 * WAYS * FADES;

/** The latest work, and each person's features for the next piece: how much like it they have done, and how lately. */
export class RecentWork {
  #works: Work[] = [];
  #postings = new Map<number, number[]>();

  add(work: Work): void {
    if (this.#works.length >= 2 * WINDOW) {
      const kept = this.#works.slice(-WINDOW);
      [this.#works, this.#postings] = [[], new Map()];
      for (const one of kept) this.add(one);
    }
    for (const terms of work.terms) {
      for (const term of terms) {
        const postings = this.#postings.get(term);
        if (postings) postings.push(this.#works.length);
        else this.#postings.set(term, [this.#works.length]);
      }
    }
    this.#works.push(work);
  }

  /** By person. `before` leaves out work from that moment on, such as that of those who did this piece together. */
  features(terms: Terms, at: number, before = Number.POSITIVE_INFINITY): Map<number, Float32Array> {
    const works = this.#works;
    const first = Math.max(0, works.length - WINDOW);
    const likeness = terms.map((some, way) => this.#likeness(some, way, first));
    const people = new Map<number, Float32Array>();
    const totals = new Float64Array(WAYS * FADES);
    const fades = new Float64Array(FADES).fill(1);
    for (let index = works.length - 1, since = 0; index >= first; index--) {
      const work = works[index] as Work;
      if (work.at >= before) continue;
      const age = Math.max(0, at - work.at);
      let fade = 0;
      for (const span of FADES_MS) fades[fade++] = span / (span + age);
      for (const count of FADES_AFTER) fades[fade++] = (count / (count + since)) ** 2;
      since++;
      let own = people.get(work.person);
      if (!own) {
        own = new Float32Array(FEATURES);
        people.set(work.person, own);
      }
      for (let way = 0; way < WAYS; way++) {
        const alike = likeness[way]?.[index - first] ?? 1;
        if (alike === 0) continue;
        for (let fade = 0, slot = way * FADES; fade < FADES; fade++, slot++) {
          const weight = alike * (fades[fade] as number);
          (totals[slot] as number) += weight * alike;
          (own[2 * slot] as number) += weight * alike;
          if (weight > (own[2 * slot + 1] as number)) own[2 * slot + 1] = weight;
        }
      }
    }
    for (const own of people.values()) {
      for (let slot = 0; slot < totals.length; slot++) {
        if (own[2 * slot] === 0) continue;
        own[2 * slot] = Math.sqrt((own[2 * slot] as number) / (totals[slot] as number));
        own[2 * slot + 1] = Math.sqrt(own[2 * slot + 1] as number);
      }
    }
    return people;
  }

  /** For each piece from `first` on, about the cosine of its terms and these, with rare terms counting more. */
  #likeness(terms: readonly number[], way: number, first: number): Float32Array {
    const likeness = new Float32Array(this.#works.length - first);
    let whole = 0;
    for (const term of terms) {
      const postings = this.#postings.get(term) ?? [];
      const weight = Math.log(1 + this.#works.length / (postings.length || 1)) ** 2;
      whole += weight;
      for (let at = postings.length - 1; at >= 0 && (postings[at] as number) >= first; at--) {
        (likeness[(postings[at] as number) - first] as number) += weight;
      }
    }
    for (let index = 0; index < likeness.length; index++) {
      if (likeness[index] === 0) continue;
      const length = this.#works[first + index]?.terms[way]?.length ?? 1;
      (likeness[index] as number) *= Math.sqrt(Math.min(1, terms.length / length)) / whole;
    }
    return likeness;
  }
}

import { DAY_MS, HOUR_MS } from "../../base/duration.js";
import type { Terms } from "./terms.js";
import { type WorkLog, WRONG } from "./work-log.js";

/** How many pieces of work the features look back over. */
export const WINDOW = 1000;

/** The ways in which two pieces of work can be alike: one for each list of `Terms`, and last merely being work. */
const WAYS = 5;
/** Work fades by the clock, and by how much has come since. Which of these suits a team is for the weights to say. */
const FADES_MS = Float64Array.of(HOUR_MS, DAY_MS, 7 * DAY_MS, 60 * DAY_MS);
const FADES_AFTER = Float64Array.of(2, 20);
/** The last does not fade at all. */
const FADES = FADES_MS.length + FADES_AFTER.length + 1;
/** For each way and fade: a person's share of all such work, and their one closest piece. */
export const FEATURES = 2 * WAYS * FADES;

export interface TeamFeatures {
  /** Those with recent work. */
  people: number[];
  /** `FEATURES` numbers for each of `people`. The next call overwrites them. */
  values: Float64Array;
}

/** Works out each person's features for the next piece of work: how much like it they have done, and how lately. */
export class RecentWork {
  readonly #log: WorkLog;
  /** The number after that of the latest piece that was added. */
  #end = 0;
  /** For each list of `Terms`, one over the root of its length. Piece `n` is at `n % WINDOW`. */
  readonly #scales = Array.from({ length: WAYS - 1 }, () => new Float64Array(WINDOW));
  // These are by place in the window. They are used again, as allocating them would cost more than filling them.
  /** Where the features of the piece's person start in `#values`, or -1 for a piece that is left out. */
  readonly #rows = new Int32Array(WINDOW);
  readonly #fades = new Float64Array(WINDOW * FADES).fill(1);
  readonly #likeness = new Float64Array(WINDOW);
  #values = new Float64Array(0);

  constructor(log: WorkLog) {
    this.#log = log;
  }

  /** Pieces must come in the order of their numbers. */
  add(piece: number, terms: Terms): void {
    this.#log.texts.append(piece, terms);
    for (const [way, scales] of this.#scales.entries()) scales[piece % WINDOW] = (terms[way]?.length || 1) ** -0.5;
    this.#end = piece + 1;
  }

  /** `before` leaves out work from that moment on, such as that of those who did this piece together. */
  features(terms: Terms, at: number, before = Number.POSITIVE_INFINITY): TeamFeatures {
    const first = Math.max(0, this.#end - WINDOW);
    const people = this.#layOut(first, at, before);
    const size = people.length * FEATURES;
    if (this.#values.length < size) this.#values = new Float64Array(size);
    this.#values.fill(0, 0, size);
    for (let way = 0; way < WAYS; way++) {
      if (terms[way]?.length === 0) continue;
      this.#compare(terms, way, first);
      this.#sum(2 * way * FADES, this.#end - first);
      this.#normalise(2 * way * FADES, size);
    }
    return { people, values: this.#values };
  }

  /** Fills `#rows` and `#fades`, and gives the people in the order of their rows. */
  #layOut(first: number, at: number, before: number): number[] {
    const [log, rows, fades] = [this.#log, this.#rows, this.#fades];
    const people: number[] = [];
    const rowOf: number[] = [];
    for (let piece = this.#end - 1, since = 0; piece >= first; piece--) {
      const doneAt = log.at[piece] as number;
      rows[piece - first] = -1;
      if (doneAt >= before || log.verdict[piece] === WRONG) continue;
      const person = log.person[piece] as number;
      rowOf[person] ??= (people.push(person) - 1) * FEATURES;
      rows[piece - first] = rowOf[person];
      const age = Math.max(0, at - doneAt);
      let slot = (piece - first) * FADES;
      for (let fade = 0; fade < FADES_MS.length; fade++) {
        fades[slot++] = (FADES_MS[fade] as number) / ((FADES_MS[fade] as number) + age);
      }
      for (let fade = 0; fade < FADES_AFTER.length; fade++) {
        const root = (FADES_AFTER[fade] as number) / ((FADES_AFTER[fade] as number) + since);
        fades[slot++] = root * root;
      }
      since++;
    }
    return people;
  }

  /** Fills `#likeness` with about the cosine of each piece's terms and these. */
  #compare(terms: Terms, way: number, first: number): void {
    const [likeness, own, scales] = [this.#likeness, terms[way], this.#scales[way]];
    if (!own || !scales) return void likeness.fill(1);
    this.#log.texts.overlap(own, first, likeness);
    const root = Math.sqrt(own.length);
    for (let place = 0; place < WINDOW; place++) {
      (likeness[place] as number) *= Math.min(1, root * (scales[(first + place) % WINDOW] as number));
    }
  }

  /** Adds up one way's features, which start at `offset` in each row. */
  #sum(offset: number, count: number): void {
    const [values, rows, fades, likeness] = [this.#values, this.#rows, this.#fades, this.#likeness];
    for (let place = 0; place < count; place++) {
      const alike = likeness[place] as number;
      const row = rows[place] as number;
      if (alike === 0 || row < 0) continue;
      for (let fade = 0, slot = row + offset; fade < FADES; fade++, slot += 2) {
        const weight = alike * (fades[place * FADES + fade] as number);
        (values[slot] as number) += weight * alike;
        if (weight > (values[slot + 1] as number)) values[slot + 1] = weight;
      }
    }
  }

  /** Makes shares of the sums. The roots keep one busy person from dwarfing the differences among the rest. */
  #normalise(offset: number, size: number): void {
    const values = this.#values;
    for (let start = offset; start < offset + 2 * FADES; start += 2) {
      let total = 0;
      for (let slot = start; slot < size; slot += FEATURES) total += values[slot] as number;
      for (let slot = start; total > 0 && slot < size; slot += FEATURES) {
        values[slot] = Math.sqrt((values[slot] as number) / total);
        values[slot + 1] = Math.sqrt(values[slot + 1] as number);
      }
    }
  }
}

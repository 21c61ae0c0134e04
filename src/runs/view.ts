import { decodeValue } from "../base/values.js";
import type { JournalEntry } from "./journal.js";
import type { Feedback } from "./step-context.js";
import { applyPatch } from "./text-patch.js";

export interface StateSlot {
  /** Null for a key that was deleted. */
  readonly text: string | null;
  /** The entry that set it, then the patches since. */
  readonly seqs: readonly number[];
  /** What reading those entries costs, in characters. */
  readonly weight: number;
}

/** What reading one more row costs, in characters. */
export const ROW_WEIGHT = 100;

/** A run's state and outputs at one point of its journal. It never changes, so steps can share it. */
export class View {
  static readonly empty = new View(0, new Map(), new Map(), undefined);

  private constructor(
    readonly seq: number,
    readonly slots: ReadonlyMap<string, StateSlot>,
    private readonly results: ReadonlyMap<string, JournalEntry>,
    private readonly lastReview: JournalEntry | undefined,
  ) {}

  with(entries: readonly JournalEntry[]): View {
    const slots = new Map(this.slots);
    const results = new Map(this.results);
    let seq = this.seq;
    let lastReview = this.lastReview;
    for (const entry of entries) {
      const { type, data } = entry;
      const name = entry.name ?? "";
      if (type === "state") slots.set(decodeKey(name), { text: data, seqs: [entry.seq], weight: data?.length ?? 0 });
      else if (type === "patch") slots.set(decodeKey(name), patched(slots.get(decodeKey(name)), entry));
      else if (type === "completed" || type === "reviewed") results.set(entry.step ?? "", entry);
      else continue;
      if (type === "reviewed") lastReview = entry;
      seq = entry.seq;
    }
    return new View(seq, slots, results, lastReview);
  }

  /** This view, as if these encoded values had been in its state all along. */
  withDefaults(texts: ReadonlyMap<string, string>): View {
    if (texts.size === 0) return this;
    const slots = new Map(this.slots);
    for (const [key, text] of texts) slots.set(key, { seqs: [], weight: 0, ...slots.get(key), text });
    return new View(this.seq, slots, this.results, this.lastReview);
  }

  /** The entries that are enough to build this view again. */
  live(): number[] {
    const seqs = [...this.slots.values()].flatMap((slot) => slot.seqs);
    for (const { seq } of this.results.values()) seqs.push(seq);
    if (this.lastReview && !seqs.includes(this.lastReview.seq)) seqs.push(this.lastReview.seq);
    return seqs;
  }

  get size(): number {
    const state = [...this.slots.values()].reduce((sum, { text }) => sum + (text?.length ?? 0), 0);
    return [...this.results.values()].reduce((sum, { data }) => sum + (data?.length ?? 0), state);
  }

  state(): Record<string, unknown> {
    const present = [...this.slots].filter(([, { text }]) => text !== null);
    return Object.fromEntries(present.map(([key, { text }]) => [key, decodeValue(text ?? "null")]));
  }

  outputs(): Record<string, unknown> {
    return Object.fromEntries([...this.results].map(([step, entry]) => [step, outputOf(entry)]));
  }

  lastFeedback(): Feedback | undefined {
    return this.lastReview && decodeValue<Feedback>(this.lastReview.data ?? "null");
  }
}

/** State keys are the user's text, and are stored as JSON so that any character is safe. */
export function encodeKey(key: string): string {
  return JSON.stringify(key);
}

function decodeKey(name: string): string {
  return JSON.parse(name);
}

/** The `name` of a `reviewed` entry whose gate has outcomes, and whose output is therefore the reviewed version. */
export const ROUTED = "routed";

function outputOf({ name, data }: JournalEntry): unknown {
  return name === ROUTED ? decodeValue<Feedback>(data ?? "null").output : decodeValue(data ?? "null");
}

function patched(slot: StateSlot | undefined, { seq, data }: JournalEntry): StateSlot {
  const patch = data ?? "";
  return {
    text: applyPatch(slot?.text ?? "", patch),
    seqs: [...(slot?.seqs ?? []), seq],
    weight: (slot?.weight ?? 0) + patch.length + ROW_WEIGHT,
  };
}

const ROOT = 0;

/**
 * Finds any of many texts in one pass, by the algorithm of Aho and Corasick. A state is a number, and stands for the start
 * of some text. The tables are typed arrays, because the libraries that make an object of each state need hundreds of
 * megabytes for the account numbers of a payroll.
 */
export class TextSearch {
  /** Most states have one child. */
  private readonly firstChild: Int32Array;
  /** A hash table of the other children, by `parent` and `unit`. Each text adds at most one. */
  private readonly slots: Int32Array;
  private readonly parent: Int32Array;
  /** The UTF-16 unit that leads from a state's parent to it. */
  private readonly unit: Uint16Array;
  /** The state of the longest proper suffix that is also the start of a text. */
  private readonly fallback: Int32Array;
  /** The length of the longest text that ends in a state, or 0. */
  private readonly matched: Int32Array;
  private readonly shortest: number;
  /** They are added at the first search of a text that is long enough to hold one. */
  private unadded: readonly string[];

  constructor(texts: readonly string[]) {
    const longestFirst = texts.filter((text) => text !== "").sort((a, b) => b.length - a.length);
    const most = longestFirst.reduce((sum, text) => sum + text.length, 1);
    this.shortest = longestFirst.at(-1)?.length ?? Number.POSITIVE_INFINITY;
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(4 * texts.length + 1)));
    this.firstChild = new Int32Array(most);
    this.parent = new Int32Array(most);
    this.unit = new Uint16Array(most);
    this.fallback = new Int32Array(most);
    this.matched = new Int32Array(most);
    this.unadded = longestFirst;
  }

  /** Whether this is one of the texts, whole. */
  has(text: string): boolean {
    if (text.length < this.shortest) return false;
    this.addAll();
    let state = ROOT;
    for (let index = 0; index < text.length; index++) state = this.next(state, text.charCodeAt(index));
    return this.matched[state] === text.length;
  }

  /** Matches that overlap are replaced as one, so that no part of either is left. */
  replaceIn(text: string, replacement: string): string {
    if (text.length < this.shortest) return text;
    this.addAll();
    const spans: Array<{ start: number; end: number }> = [];
    for (let state = ROOT, end = 1; end <= text.length; end++) {
      state = this.next(state, text.charCodeAt(end - 1));
      let start = end - (this.matched[state] as number);
      if (start === end) continue;
      while ((spans.at(-1)?.end ?? 0) > start) start = Math.min(start, spans.pop()?.start ?? start);
      spans.push({ start, end });
    }
    if (spans.length === 0) return text;
    const replaced = spans.map(({ start }, index) => text.slice(spans[index - 1]?.end ?? 0, start) + replacement);
    return replaced.join("") + text.slice(spans.at(-1)?.end);
  }

  /** Adds the first unit of every text, then the second, and so on, since a state's fallback is always shallower. */
  private addAll(): void {
    const longestFirst = this.unadded;
    if (longestFirst.length === 0) return;
    this.unadded = [];
    const reached = new Int32Array(longestFirst.length);
    let states = 1;
    for (let depth = 0; depth < (longestFirst[0]?.length ?? 0); depth++) {
      for (let index = 0; index < longestFirst.length; index++) {
        const text = longestFirst[index] as string;
        if (text.length <= depth) break;
        const from = reached[index] as number;
        const unit = text.charCodeAt(depth);
        let state = this.childOf(from, unit);
        if (state === ROOT) {
          state = states++;
          const fallback = from === ROOT ? ROOT : this.next(this.fallback[from] as number, unit);
          this.parent[state] = from;
          this.unit[state] = unit;
          this.fallback[state] = fallback;
          this.matched[state] = this.matched[fallback] as number;
          if (this.firstChild[from] === ROOT) this.firstChild[from] = state;
          else this.slots[this.slotOf(from, unit)] = state;
        }
        reached[index] = state;
        if (text.length === depth + 1) this.matched[state] = text.length;
      }
    }
  }

  private next(from: number, unit: number): number {
    for (let state = from; ; state = this.fallback[state] as number) {
      const child = this.childOf(state, unit);
      if (child !== ROOT || state === ROOT) return child;
    }
  }

  /** The root stands for none. */
  private childOf(state: number, unit: number): number {
    const first = this.firstChild[state] as number;
    return first === ROOT || this.unit[first] === unit ? first : (this.slots[this.slotOf(state, unit)] as number);
  }

  /** The slot that holds the state after this one, or else the empty slot where it belongs. */
  private slotOf(state: number, unit: number): number {
    const mask = this.slots.length - 1;
    const hash = Math.imul(state, 0x9e3779b1) + Math.imul(unit, 0x85ebca6b);
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const child = this.slots[slot] as number;
      if (child === ROOT || (this.parent[child] === state && this.unit[child] === unit)) return slot;
    }
  }
}

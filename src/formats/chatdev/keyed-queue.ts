/** Runs the pieces of work that share a key one at a time, in the order in which they came. */
export class KeyedQueue {
  readonly #lastInLine = new Map<string, Promise<unknown>>();

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const turn = (this.#lastInLine.get(key) ?? Promise.resolve()).then(work);
    const done = turn.catch(() => undefined);
    this.#lastInLine.set(key, done);
    try {
      return await turn;
    } finally {
      if (this.#lastInLine.get(key) === done) this.#lastInLine.delete(key);
    }
  }
}

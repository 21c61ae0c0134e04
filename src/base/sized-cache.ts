/** Keeps the values that were put in last, up to a number of them and a sum of their sizes. */
export class SizedCache<Value> {
  private readonly entries = new Map<string, { value: Value; size: number }>();
  private total = 0;

  constructor(
    private readonly mostEntries: number,
    private readonly mostSize: number,
  ) {}

  get(key: string): Value | undefined {
    return this.entries.get(key)?.value;
  }

  put(key: string, value: Value, size: number): void {
    this.take(key);
    if (size > this.mostSize) return;
    this.entries.set(key, { value, size });
    this.total += size;
    for (const oldest of this.entries.keys()) {
      if (this.entries.size <= this.mostEntries && this.total <= this.mostSize) break;
      this.take(oldest);
    }
  }

  take(key: string): Value | undefined {
    const found = this.entries.get(key);
    this.entries.delete(key);
    this.total -= found?.size ?? 0;
    return found?.value;
  }
}

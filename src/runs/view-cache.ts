import type { View } from "./view.js";

const MOST_RUNS = 256;
const MOST_CHARACTERS = 8_000_000;

/** The views of the runs that parked last, so that a quick answer need not read the journal. Its size is fixed. */
export class ViewCache {
  private readonly views = new Map<string, { view: View; size: number }>();
  private characters = 0;

  put(runId: string, view: View): void {
    this.take(runId);
    const { size } = view;
    this.views.set(runId, { view, size });
    this.characters += size;
    for (const oldest of this.views.keys()) {
      if (this.views.size <= MOST_RUNS && this.characters <= MOST_CHARACTERS) break;
      this.take(oldest);
    }
  }

  take(runId: string): View | undefined {
    const found = this.views.get(runId);
    this.views.delete(runId);
    this.characters -= found?.size ?? 0;
    return found?.view;
  }
}

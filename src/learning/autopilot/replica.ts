import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Forecast } from "../../questions/notes.js";
import type { Reader } from "../../store/contract.js";
import { CASES_PER_PAGE, type CaseRow, casesAfter } from "./case-table.js";
import type { ClassifierInput } from "./classifier.js";
import { unpackEmbedding, unpackFeatures } from "./packing.js";
import { Predictor } from "./predictor.js";

export interface ReplicaOptions {
  kind: string;
  generation: number;
  embedder: string;
  /** False to follow only the calibration, which is quick and all that a status needs. */
  learns: boolean;
}

/** One process's predictor for a kind, kept up to date by replaying the stored cases in order. */
export class Replica {
  readonly predictor = new Predictor();
  steppedBackAt: number | undefined;
  private seen = 0;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Reader,
    readonly options: ReplicaOptions,
  ) {}

  /** Resolves once every case up to `latest` has been observed. */
  catchUp(latest: number): Promise<void> {
    const mine = this.turn.then(() => this.read(latest));
    this.turn = mine.catch(() => undefined);
    return mine;
  }

  private async read(latest: number): Promise<void> {
    while (this.seen < latest) {
      const rows = await casesAfter(this.store, this.options.kind, this.seen);
      for (const row of rows) this.observe(row);
      if (rows.length < CASES_PER_PAGE) return;
      await yieldToEventLoop();
    }
  }

  private observe(row: CaseRow): void {
    this.seen = row.num;
    // With another embedder it was another classifier, whose confidences say nothing of this one's.
    const isOurs = row.embedder === this.options.embedder;
    const forecast = isOurs && row.forecast !== null ? (JSON.parse(row.forecast) as Forecast) : undefined;
    const label = row.label === null ? undefined : (JSON.parse(row.label) as string);
    const input: ClassifierInput | undefined =
      this.options.learns && row.features
        ? {
            features: unpackFeatures(row.features),
            embedding: isOurs && row.embedding ? unpackEmbedding(row.embedding) : undefined,
          }
        : undefined;
    if (this.predictor.observe({ id: row.question_id, forecast, label, input }) === "drifted")
      this.steppedBackAt = row.at;
  }
}

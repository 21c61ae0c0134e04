import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Forecast } from "../../questions/notes.js";
import type { Foundation } from "../../store/foundation.js";
import { CASES_PER_PAGE, type CaseRow, casesAfter, type SnapshotKey } from "./case-table.js";
import type { ClassifierInput } from "./classifier.js";
import { unpackEmbedding, unpackFeatures } from "./packing.js";
import { Predictor } from "./predictor.js";
import { loadSnapshot, saveSnapshot } from "./snapshots.js";

/** A snapshot is stored once the cases since the last one would take as long to replay as this many examples. */
const SNAPSHOT_AFTER = 250;
/** A case with nothing to learn from is this much of an example's work. */
const PLAIN_CASE_WORK = 0.05;

export interface ReplicaOptions extends SnapshotKey {
  /** False to follow only the calibration, which is quick and all that a status needs. */
  learns: boolean;
}

/** One process's predictor for a kind: the stored snapshot, kept up to date by replaying later cases in order. */
export class Replica {
  predictor = new Predictor();
  steppedBackAt: number | undefined;
  private seen = 0;
  private workSinceSnapshot = 0;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly foundation: Foundation,
    readonly options: ReplicaOptions,
  ) {}

  /** Resolves once every case up to `latest` has been observed. */
  catchUp(latest: number): Promise<void> {
    const mine = this.turn.then(() => this.read(latest));
    this.turn = mine.catch(() => undefined);
    return mine;
  }

  private async read(latest: number): Promise<void> {
    const { foundation, options } = this;
    if (options.learns && this.seen === 0) await this.restore();
    while (this.seen < latest) {
      const rows = await casesAfter(foundation.store, options.kind, this.seen);
      for (const row of rows) this.observe(row);
      if (rows.length < CASES_PER_PAGE) break;
      await yieldToEventLoop();
    }
    if (!options.learns || this.workSinceSnapshot < SNAPSHOT_AFTER) return;
    this.workSinceSnapshot = 0;
    const { seen, steppedBackAt, predictor } = this;
    await saveSnapshot(foundation, options, { seen, steppedBackAt, predictor: predictor.state });
  }

  private async restore(): Promise<void> {
    const snapshot = await loadSnapshot(this.foundation, this.options);
    if (!snapshot) return;
    this.predictor = new Predictor(snapshot.predictor);
    [this.seen, this.steppedBackAt] = [snapshot.seen, snapshot.steppedBackAt];
  }

  private observe(row: CaseRow): void {
    this.seen = row.num;
    this.workSinceSnapshot += row.features ? 1 : PLAIN_CASE_WORK;
    if (row.verdict !== null) {
      if (this.predictor.mark(row.question_id, row.verdict === "wrong")) this.steppedBackAt = row.at;
      return;
    }
    // With another embedder it was another classifier, whose confidences say nothing of this one's.
    const isOurs = row.embedder === this.options.embedder;
    const stored = isOurs && row.forecast !== null ? (JSON.parse(row.forecast) as Forecast) : undefined;
    // The same goes for a forecast of format 1 with an embedder, which is on another scale.
    const forecast = row.embedder === "" || stored?.blended ? stored : undefined;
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

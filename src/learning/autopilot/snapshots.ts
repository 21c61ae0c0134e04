import { promisify } from "node:util";
import { deserialize, serialize } from "node:v8";
import { deflate, inflate } from "node:zlib";
import { messageOf } from "../../base/errors.js";
import type { Foundation } from "../../store/foundation.js";
import { loadSnapshotRow, type SnapshotKey, saveSnapshotRow } from "./case-table.js";
import type { PredictorState } from "./predictor.js";

/** Raise this when `Snapshot` or the way of learning changes. An older snapshot is then passed over. */
const VERSION = 1;
const LARGEST_BYTES = 64 * 2 ** 20;

/** A replica after the cases up to `seen`. The cases stay the record, so losing a snapshot costs only time. */
export interface Snapshot {
  seen: number;
  steppedBackAt: number | undefined;
  predictor: PredictorState;
}

export async function loadSnapshot({ store, log }: Foundation, key: SnapshotKey): Promise<Snapshot | undefined> {
  const row = await loadSnapshotRow(store, key, VERSION);
  if (!row) return undefined;
  try {
    return deserialize(await promisify(inflate)(row.state));
  } catch (error) {
    log.warn({ kind: key.kind }, `Autopilot could not read its snapshot, and replays its cases: ${messageOf(error)}`);
    return undefined;
  }
}

export async function saveSnapshot({ store, log }: Foundation, key: SnapshotKey, snapshot: Snapshot): Promise<void> {
  try {
    const state = await promisify(deflate)(serialize(snapshot), { level: 1 });
    if (state.length <= LARGEST_BYTES) await store.transaction((tx) => saveSnapshotRow(tx, key, VERSION, state));
  } catch (error) {
    log.warn({ kind: key.kind }, `Autopilot could not store a snapshot: ${messageOf(error)}`);
  }
}

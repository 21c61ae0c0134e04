import { HandraiseError } from "../base/errors.js";
import { isRecord } from "../base/options.js";
import type { Foundation } from "../store/foundation.js";
import type { Emitter } from "./emitter.js";
import type { Head } from "./head.js";
import type { Program } from "./program.js";
import { type NewRun, RunProgress } from "./run-progress.js";
import type { RunRow } from "./run-table.js";
import { startRunSpan } from "./spans.js";
import { StateCopy } from "./state-copy.js";
import { View } from "./view.js";

export type RunOrigin = Partial<
  Pick<RunRow, "key" | "fingerprint" | "parent_id" | "root_id" | "owner" | "source_hash" | "allow_code">
> &
  Pick<Head, "subjects">;

export async function planRun(
  program: Program,
  inputs: unknown,
  { subjects, ...origin }: RunOrigin,
  tools: { foundation: Foundation; emitter: Emitter },
): Promise<NewRun> {
  const { newId, clock, limits } = tools.foundation;
  if (!isRecord(inputs))
    throw new HandraiseError("invalid_input", `The inputs of "${program.name}" must be a plain object.`);
  const id = newId("r");
  const state = await program.initialState(inputs, id);
  const head: Head = { cursor: null, firings: [], nextFiring: 1, nextSeq: 1, live: [], asked: [], subjects };
  const span = startRunSpan(id, program.name, tools.foundation.store.tenant);
  if (span) head.trace = span.asParent;
  const progress = new RunProgress(id, program, head, View.empty, tools);
  progress.begin(new StateCopy(View.empty, state).changes(limits));
  const { entries } = progress.takeWrites();
  const now = clock.now();
  const row: RunRow = {
    id,
    flow: program.name,
    status: "running",
    key: null,
    fingerprint: null,
    parent_id: null,
    root_id: id,
    owner: null,
    source_hash: null,
    allow_code: 0,
    holder: null,
    lease_until: null,
    fence: 0,
    mail: "",
    wakes_at: null,
    created_at: now,
    updated_at: now,
    error: null,
    head: JSON.stringify(head),
    output: progress.output,
    ...origin,
  };
  return { row, program, entries, view: progress.view, span };
}

import { messageOf } from "../base/errors.js";
import { restoreFlows } from "../formats/load.js";
import { loadQuestion } from "../questions/question-table.js";
import type { Firing, Head } from "../runs/head.js";
import { loadStepEntries } from "../runs/journal.js";
import type { FlowGraph, Program } from "../runs/program.js";
import type { RunRow } from "../runs/run-table.js";
import type { RunStatus } from "../runs/types.js";
import type { Reader } from "../store/contract.js";

interface BrokenRun {
  runId: string;
  flow: string;
  status: RunStatus;
  step: string | null;
  reason: string;
}

export interface StoreCheck {
  /** The runs of these flows that have not ended, failed ones included. */
  unfinished: number;
  /** Those of them that finish on the stored text of their flow file, whatever it says now. */
  pinned: number;
  broken: BrokenRun[];
}

type Unfinished = Pick<RunRow, "id" | "status" | "head" | "source_hash"> & { num: number };
type Breakage = Pick<BrokenRun, "step" | "reason">;

/** Finds the unfinished runs that could not go on as they should under these flows. It runs no step. */
export async function checkAgainstStore(store: Reader, programs: readonly Program[]): Promise<StoreCheck> {
  const check: StoreCheck = { unfinished: 0, pinned: 0, broken: [] };
  const pinnedSources = new Map<string | null, Breakage[] | undefined>([[null, undefined]]);
  const family = new Map(programs.map((program) => [program.name, program]));
  for (const program of family.values()) {
    for (const child of program.children ?? []) if (!family.has(child.name)) family.set(child.name, child);
    const graph = program.graph();
    for await (const run of unfinishedRuns(store, program.name)) {
      const hash = run.source_hash;
      if (hash !== null && !pinnedSources.has(hash)) pinnedSources.set(hash, await checkPinned(store, hash, program));
      const pinned = pinnedSources.get(hash);
      check.unfinished++;
      if (pinned) check.pinned++;
      for (const breakage of pinned ?? (await breakagesOf(store, run, program, graph))) {
        check.broken.push({ runId: run.id, flow: program.name, status: run.status, ...breakage });
      }
    }
  }
  return check;
}

async function* unfinishedRuns(store: Reader, flow: string): AsyncGenerator<Unfinished> {
  const sql = `SELECT num, id, status, head, source_hash FROM runs
    WHERE status = ? AND flow = ? AND num > ? ORDER BY num LIMIT 200`;
  for (const status of ["waiting", "running", "failed"]) {
    for (let after = 0; ; ) {
      const page = await store.all<Unfinished>(sql, [status, flow, after]);
      if (page.length === 0) break;
      after = page.at(-1)?.num ?? after;
      yield* page;
    }
  }
}

/** Undefined for a module, which is read afresh. A stored flow file still needs the code that it refers to. */
async function checkPinned(store: Reader, hash: string, program: Program): Promise<Breakage[] | undefined> {
  const sql = "SELECT path, snapshot FROM sources WHERE hash = ?";
  const stored = await store.get<{ path: string; snapshot: string }>(sql, [hash]);
  if (!stored || stored.snapshot === "null") return undefined;
  try {
    const source = {
      path: program.source?.path ?? stored.path,
      snapshot: JSON.parse(stored.snapshot),
      allowCode: false,
    };
    await restoreFlows(source, { checkOnly: true });
    return [];
  } catch (error) {
    return [{ step: null, reason: `The version that it started with no longer loads: ${messageOf(error)}` }];
  }
}

async function breakagesOf(store: Reader, run: Unfinished, program: Program, graph: FlowGraph): Promise<Breakage[]> {
  const { firings }: Head = JSON.parse(run.head);
  const found: Breakage[] = [];
  for (const firing of firings) {
    const reason = await whyStranded(store, firing, program);
    if (reason) found.push({ step: firing.step, reason });
  }
  if (found.length > 0 || !graph.edges.some(({ join }) => join)) return found;
  const begun = (await loadStepEntries(store, run.id)).map(({ step }) => step ?? "");
  return starvedJoins(graph, new Set(begun), new Set(firings.map(({ step }) => step)));
}

async function whyStranded(store: Reader, firing: Firing, program: Program): Promise<string | undefined> {
  const step = program.step(firing.step);
  if (!step) return `It is at "${firing.step}", which the flow no longer has.`;
  if (firing.phase === "body" || firing.phase === "done") return undefined;
  if (!step.review) return `It is under review at "${firing.step}", which is no longer a gate.`;
  const { outcomes } = step.review;
  if (!outcomes || firing.question === undefined) return undefined;
  const { asked, progress } = await loadQuestion(store, firing.question);
  const offered = (asked.choices ?? []).map(({ name }) => name);
  if (offered.length === 0 && outcomes.length > 0) {
    return `Its question offers no outcomes, and "${firing.step}" now routes by them.`;
  }
  const possible = progress.decision?.outcome ? [progress.decision.outcome] : offered;
  const gone = possible.filter((name) => !outcomes.includes(name)).map((name) => `"${name}"`);
  return gone.length > 0 ? `Its question offers ${gone.join(", ")}, which "${firing.step}" no longer has.` : undefined;
}

/** A join ahead of the run never fires if it needs a new or renamed step at a place that the run has passed. */
function starvedJoins({ nodes, edges }: FlowGraph, begun: Set<string>, live: Set<string>): Breakage[] {
  const ahead = new Set(live);
  for (const step of ahead) for (const { from, to } of edges) if (from === step) ahead.add(to);
  const isMissed = (step: string): boolean => !begun.has(step) && !ahead.has(step);
  // Only what follows without a choice: a branch that was not taken is no fault.
  const passed = new Set(nodes.map(({ id }) => id).filter((id) => begun.has(id) || !edges.some(({ to }) => to === id)));
  for (const step of passed) {
    for (const { from, to, label, join } of edges) if (from === step && label === undefined && !join) passed.add(to);
  }
  return edges
    .filter(({ from, to, join }) => join && ahead.has(to) && !live.has(to) && passed.has(from) && isMissed(from))
    .map(({ from, to }) => ({ step: to, reason: `"${to}" would wait for "${from}", which this run is already past.` }));
}

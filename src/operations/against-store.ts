import { messageOf } from "../base/errors.js";
import { restoreFlows } from "../formats/load.js";
import { loadQuestion } from "../questions/question-table.js";
import type { Firing, Head } from "../runs/head.js";
import { loadEntries, loadStepEntries } from "../runs/journal.js";
import type { FlowGraph, Program } from "../runs/program.js";
import { type RunRow, runsOfFlow } from "../runs/run-table.js";
import { findSource } from "../runs/source-table.js";
import type { RunStatus } from "../runs/types.js";
import { View } from "../runs/view.js";
import type { Reader } from "../store/contract.js";
import { pagesAfter } from "../store/paging.js";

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
  for (const status of ["waiting", "running", "failed"] as const) {
    for await (const page of pagesAfter((num) => runsOfFlow(store, flow, status, num))) yield* page;
  }
}

/** Undefined for a module, which is read afresh. A stored flow file still needs the code that it refers to. */
async function checkPinned(store: Reader, hash: string, program: Program): Promise<Breakage[] | undefined> {
  const stored = await findSource(store, hash);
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
  const { firings, live: entries }: Head = JSON.parse(run.head);
  const found: Breakage[] = [];
  for (const firing of firings) {
    const reason = await whyStranded(store, firing, program);
    if (reason) found.push({ step: firing.step, reason });
  }
  if (found.length > 0) return found;
  const begun = new Set((await loadStepEntries(store, run.id)).map(({ step }) => step ?? ""));
  const live = new Set(firings.map(({ step }) => step));
  const starved = starvedJoins(graph, begun, live);
  if (starved.length > 0) return starved;
  const view = View.empty.with(await loadEntries(store, run.id, entries));
  const first = program.scheduler.begin(view.state()).start.map(({ step }) => step);
  const gaps = await program.stateGaps?.(view);
  const reasons = (gaps?.missing ?? []).map(
    (path) => `Its state has no "${path}", which is required and has no default.`,
  );
  return [...missingOutputs(graph, first, begun, live), ...reasons.map((reason) => ({ step: null, reason }))];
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
  const ahead = reachable(edges, live);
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

/** A step that is new or renamed, at a place that the run has passed, has no output for later steps to read. */
function missingOutputs(
  { nodes, edges }: FlowGraph,
  first: string[],
  begun: Set<string>,
  live: Set<string>,
): Breakage[] {
  const steps = nodes.map(({ id }) => id);
  const gone = [...begun].filter((step) => step !== "" && !steps.includes(step));
  const [ahead, all] = [reachable(edges, live), reachable(edges, first)];
  const isOnEveryWayHere = (step: string): boolean => {
    const around = reachable(
      edges.filter(({ from }) => from !== step),
      first,
    );
    return [...live].some((here) => all.has(here) && !around.has(here));
  };
  // A branch that was not taken is no fault, but where a finished step has gone, this may be that step renamed.
  const mayBeRenamed = (step: string): boolean =>
    gone.length > 0 &&
    !ahead.has(step) &&
    (first.includes(step) || edges.some(({ from, to }) => to === step && begun.has(from)));
  const finished =
    gone.length > 0 ? ` It finished ${gone.map((step) => `"${step}"`).join(", ")}, which the flow no longer has.` : "";
  return steps
    .filter((step) => !begun.has(step) && !live.has(step) && (mayBeRenamed(step) || isOnEveryWayHere(step)))
    .map((step) => ({ step, reason: `It is already past "${step}", and has no output of it.${finished}` }));
}

function reachable(edges: FlowGraph["edges"], from: Iterable<string>): Set<string> {
  const reached = new Set(from);
  for (const step of reached) for (const edge of edges) if (edge.from === step) reached.add(edge.to);
  return reached;
}

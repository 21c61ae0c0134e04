import type { AuditEvent, Question, Run } from "../../src/index.js";
import type { Entry } from "./ledger.js";

/** What a caller was told. */
export type Told =
  | { what: "started" | "cancelled"; run: string }
  | { what: "decided" | "refused"; question: string; by: string; outcome: string }
  | { what: "error"; message: string };

export interface Evidence {
  told: Told[];
  ledger: Entry[];
  runs: Run[];
  questions: Question[];
  audit: AuditEvent[];
}

export interface Violation {
  kind: "lost" | "settled twice" | "rerun" | "stuck" | "blamed" | "wrong branch" | "error";
  detail: string;
}

function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string | null | undefined) {
  const groups = new Map<unknown, Item[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return (key: string) => groups.get(key) ?? [];
}

export function findViolations(evidence: Evidence): Violation[] {
  return [...brokenPromises(evidence), ...doubleSettlements(evidence), ...wrongEffects(evidence)];
}

function* brokenPromises({ told, runs, questions }: Evidence): Generator<Violation> {
  const [runOf, questionOf] = [groupBy(runs, ({ id }) => id), groupBy(questions, ({ id }) => id)];
  for (const said of told) {
    const detail = JSON.stringify(said);
    if (said.what === "error") yield { kind: "error", detail };
    else if ("run" in said) {
      const [run] = runOf(said.run);
      if (!run || (said.what === "cancelled" && run.status !== "cancelled")) yield { kind: "lost", detail };
    } else {
      const decision = questionOf(said.question)[0]?.decision;
      const counted = decision?.by === said.by && decision.outcome === said.outcome;
      if (said.what === "decided" && !counted) yield { kind: "lost", detail };
      if (said.what === "refused" && counted) yield { kind: "error", detail };
    }
  }
  for (const { id, flow, status, error } of runs) {
    const detail = `${id} ${status} ${error?.message ?? ""}`;
    const isBlamed = error?.code === "run_crashed";
    if (isBlamed && flow !== "poison") yield { kind: "blamed", detail };
    else if (!isBlamed && status !== "completed" && status !== "cancelled") yield { kind: "stuck", detail };
  }
}

function* doubleSettlements({ told, runs, questions, audit }: Evidence): Generator<Violation> {
  const settling = audit.filter(({ type }) => /^question\.(decided|expired|withdrawn)$/.test(type));
  const settlementsOf = groupBy(settling, ({ questionId }) => questionId);
  const winnersOf = groupBy(
    told.filter(({ what }) => what === "decided"),
    (said) => ("question" in said ? said.question : null),
  );
  for (const { id, status } of questions) {
    const settlements = settlementsOf(id).map(({ type }) => type);
    if (settlements.length > 1 || winnersOf(id).length > 1)
      yield { kind: "settled twice", detail: `${id} ${settlements}` };
    else if (status === "open") yield { kind: "stuck", detail: `${id} is open` };
    else if (settlements[0] !== `question.${status}`)
      yield { kind: "lost", detail: `${id} is ${status} off the record` };
  }
  const questionsOf = groupBy(questions, ({ runId }) => runId);
  const endsOf = groupBy(
    audit.filter(({ type }) => /^run\.(completed|cancelled)$/.test(type)),
    ({ runId }) => runId,
  );
  for (const { id } of runs) {
    if (questionsOf(id).length > 1) yield { kind: "rerun", detail: `${id} asked twice` };
    if (endsOf(id).length > 1) yield { kind: "settled twice", detail: `${id} ended twice` };
  }
}

/**
 * A step cut off by a fault runs again, so the rule is that none begins after the execution whose result was kept.
 * The one exception is a process frozen at a random moment, which may be between its last check and the step's first line.
 */
function* wrongEffects({ ledger, runs, questions }: Evidence): Generator<Violation> {
  const excused = begunOnWaking(ledger);
  const effectsOf = groupBy(
    ledger.filter(({ type }) => type === "effect"),
    ({ run }) => run,
  );
  const questionsOf = groupBy(questions, ({ runId }) => runId);
  for (const run of runs) {
    const effects = effectsOf(run.id);
    const [question] = questionsOf(run.id);
    const branch = { approved: "pay", rejected: "refuse" }[question?.decision?.outcome ?? ""];
    const steps = ["prepare", "review", ...(branch ? [branch, "finish"] : [])];
    const kept = { ...(run.output as object), ...(question?.content as object) } as Record<string, string>;
    for (const { step } of effects) {
      if (!steps.includes(step ?? "")) yield { kind: "wrong branch", detail: `${run.id} ran ${step}` };
    }
    for (const step of steps) {
      const executions = effects.filter((effect) => effect.step === step);
      const winner = executions.findIndex(({ token }) => token === kept[step]);
      const detail = `${run.id} ${step}: kept ${kept[step]} of ${executions.map(({ token }) => token)}`;
      if (run.status === "completed" && (winner < 0 || (run.output as typeof kept)[step] !== kept[step])) {
        yield { kind: "lost", detail };
      }
      if (winner >= 0 && executions.slice(winner + 1).some((effect) => !excused.has(effect)))
        yield { kind: "rerun", detail };
      if (new Set(executions.map(({ key }) => key)).size > 1)
        yield { kind: "rerun", detail: `${detail}, with a new key` };
    }
  }
}

/** The steps that a process frozen at random began before its event loop had noticed that it was awake again. */
export function begunOnWaking(ledger: readonly Entry[]) {
  const waking = new Set<string>();
  const begun = new Set<Entry>();
  for (const entry of ledger) {
    if (entry.type === "thaw" && entry.point === "random") waking.add(entry.worker);
    else if (entry.type === "awake") waking.delete(entry.worker);
    else if (entry.type === "effect" && waking.has(entry.worker)) begun.add(entry);
  }
  return begun;
}

/**
 * For each step that a kill cut off, the milliseconds until it began again elsewhere. `afterOneFailure` leaves out those
 * in which the next holder died too, or the database was away.
 */
export function takeoverTimes({ ledger, audit }: Evidence) {
  const recoveriesOf = groupBy(
    audit.filter(({ type }) => type === "run.recovered"),
    ({ runId }) => runId,
  );
  const outages = ledger.filter(({ type }) => type === "outage").map(({ at }) => at);
  const killedAt = new Map<string, number>();
  const lastBy = new Map<string, string>();
  const [all, afterOneFailure]: number[][] = [[], []];
  for (const { type, signal, worker, at, run = "", step } of ledger) {
    if (type === "fault" && signal === "SIGKILL") killedAt.set(worker, at);
    if (type !== "effect") continue;
    const since = killedAt.get(lastBy.get(`${run} ${step}`) ?? "");
    lastBy.set(`${run} ${step}`, worker);
    if (since === undefined) continue;
    const isMeanwhile = (time: number) => time >= since && time <= at;
    const holders = recoveriesOf(run).filter((event) => isMeanwhile(Date.parse(event.at))).length;
    all.push(at - since);
    if (holders === 1 && !outages.some(isMeanwhile)) afterOneFailure.push(at - since);
  }
  return { all, afterOneFailure };
}

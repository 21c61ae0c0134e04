import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow, type Hub, open, type Page } from "../../src/index.js";
import type { startPair } from "../support/postgres-pair.js";
import { Callers, pick, seeded } from "./callers.js";
import type { Evidence } from "./checker.js";
import { WORKER, Worker } from "./fleet.js";
import { Ledger } from "./ledger.js";

/** A commit is named by an event that it adds. "other" adds none: a step's result, a lease or a job. */
export const FAULT_POINTS = ["run.started", "question.asked", "question.decided", "other", "run.completed"].flatMap(
  (event) => ["before-commit", "after-commit"].map((moment) => ({ moment, event })),
);
const WORKERS = 3;
/** Past the lease, and past the time after which PostgreSQL ends a silent transaction. */
const FREEZE_MS = 6000;
const PATIENCE_MS = 60_000;
/** The workers have the real one. */
const POISON = defineFlow("poison").start("crash", () => {});

export interface Plan {
  store: string;
  folder: string;
  /** Default: worker.mjs. */
  program?: string;
  seed: number;
  runs: number;
  kills: number;
  freezes?: number;
  /** Starts, a third of the way through, a run that kills every worker that takes it. */
  poison?: boolean;
  /** Each takes the database away, and resolves when it is back. */
  outages?: Array<() => Promise<unknown>>;
  /** How long without progress, once every caller has had its reply, until the unfinished runs count as stuck. */
  patienceMs?: number;
  onProgress?(kills: number, runs: number): void;
}

/** Crashes of the primary, with failovers spread among them. In a failover there is no primary for 2.5 seconds. */
export function outagesOf(pair: Awaited<ReturnType<typeof startPair>>, crashes: number, failovers: number) {
  const all = crashes + failovers;
  const failoversBy = (count: number) => Math.floor((count * failovers) / all);
  return Array.from({ length: all }, (_, at) =>
    failoversBy(at + 1) > failoversBy(at) ? () => pair.failOver(2500) : () => pair.crash(),
  );
}

/** Puts runs through three workers while killing and freezing them, lets things settle, and gathers the evidence. */
export async function runCampaign(plan: Plan): Promise<Evidence> {
  const hub = await open({ store: plan.store, jobs: "none" });
  const campaign = new Campaign(plan, hub);
  try {
    await campaign.strike();
    await campaign.settle();
    return await campaign.evidence();
  } finally {
    await campaign.end();
    await hub.close();
  }
}

class Campaign {
  private readonly everyone: Worker[] = [];
  private readonly thawing: Promise<void>[] = [];
  private readonly ledger: Ledger;
  private readonly callers: Callers;
  private readonly random: () => number;

  constructor(
    private readonly plan: Plan,
    private readonly hub: Hub,
  ) {
    this.random = seeded(plan.seed);
    this.ledger = new Ledger(join(plan.folder, "ledger.jsonl"));
    this.callers = new Callers(hub, () => this.available(), plan.seed);
  }

  /** Two kills in three are at a named point, each in turn. Freezes and outages are spread evenly among them. */
  async strike() {
    const { kills, freezes = 0, outages = [], runs, onProgress } = this.plan;
    const dueBy = (count: number, kill: number) => Math.round((count * kill) / kills);
    let [named, frozen, outage] = [0, 0, 0];
    for (let kill = 1; kill <= kills; kill++) {
      for (; frozen < dueBy(freezes, kill); frozen++) {
        // 7 has no factor in common with the number of points, so this too reaches them all.
        await this.freeze(frozen % 3 === 2 ? undefined : FAULT_POINTS[(frozen * 7 + 5) % FAULT_POINTS.length]);
      }
      for (; outage < dueBy(outages.length, kill); outage++) {
        await this.load(await this.victim(), 10);
        this.ledger.note({ type: "outage", worker: "" });
        await outages[outage]();
        this.ledger.note({ type: "outage", worker: "" });
      }
      if (this.plan.poison && kill === Math.ceil(kills / 3)) await this.hub.start(POISON, {}, { wait: false });
      const point = kill % 3 === 0 ? undefined : FAULT_POINTS[named++ % FAULT_POINTS.length];
      // The poison run may kill the victim first.
      for (let isDone = false; !isDone; ) {
        const worker = await this.victim();
        isDone = await this.inject(worker, "SIGKILL", point, dueBy(runs, kill) - this.callers.started);
        await worker.ended;
      }
      onProgress?.(kill, this.callers.started);
    }
    await this.load(await this.victim(), runs - this.callers.started);
    await Promise.all(this.thawing);
  }

  /** Nothing here nudges a run: only the workers' own recovery can finish them. */
  async settle() {
    const { store } = partsOf(this.hub).foundation;
    const sql = "SELECT count(*) AS n FROM runs WHERE status IN ('running', 'waiting')";
    let [least, since] = [Number.POSITIVE_INFINITY, performance.now()];
    const patience = () => (this.callers.busy.size === 0 && this.plan.patienceMs) || PATIENCE_MS;
    while (least > 0 && performance.now() - since < patience()) {
      await delay(100);
      // The poison run may still be killing workers.
      await this.victim();
      const left = this.callers.busy.size + ((await store.get<{ n: number }>(sql))?.n ?? 0);
      if (left !== least) [least, since] = [left, performance.now()];
    }
  }

  async evidence(): Promise<Evidence> {
    const { store } = partsOf(this.hub).foundation;
    const crashes = this.everyone.filter((worker) => worker.hasCrashed);
    await Promise.all(this.everyone.map((worker) => worker.kill()));
    // Reading a run expires its overdue question, which would hide a timer that was lost.
    const [late] = await store.all<{ id: string }>(
      "SELECT id FROM questions WHERE status = 'open' AND due_at IS NOT NULL",
    );
    const errors = [
      ...crashes.map(({ name, ending }) => `${name} crashed with ${ending}`),
      ...(late ? [`${late.id} never expired`] : []),
    ];
    return {
      told: [...this.callers.told, ...errors.map((message) => ({ what: "error" as const, message }))],
      ledger: this.ledger.read(),
      runs: await everyPage((cursor) => this.hub.runs.list({ cursor, limit: 200 })),
      questions: await everyPage((cursor) => this.hub.questions.list({ status: "all", cursor, limit: 200 })),
      audit: await everyPage((cursor) => this.hub.audit.list({ cursor, limit: 200 })),
    };
  }

  async end() {
    await Promise.all(this.everyone.map((worker) => worker.kill()));
    await this.callers.stop();
    this.ledger.close();
  }

  private available() {
    return this.everyone.filter(({ isReady, isFrozen }) => isReady && !isFrozen);
  }

  /** Replaces the dead, and picks one of the living. */
  private async victim() {
    for (;;) {
      const living = this.everyone.filter(({ hasEnded }) => !hasEnded);
      for (let count = living.length; count < WORKERS; count++) {
        const { store, program = WORKER } = this.plan;
        const options = { program, store, ledger: this.ledger.path, ownHost: store.startsWith("postgres") };
        this.everyone.push(new Worker(`w${this.everyone.length}`, options));
      }
      if (this.everyone.filter((worker) => worker.hasCrashed).length > 10)
        throw new Error("The workers keep crashing.");
      if (this.available().length >= WORKERS - 1) return pick(this.random, this.available());
      await delay(10);
    }
  }

  private async load(worker: Worker, runs: number) {
    for (let count = 0; count < runs; count++) {
      this.callers.begin(this.random() < 0.6 ? worker : undefined);
      await delay(this.random() * 10);
    }
  }

  /** False if the worker died before it reached the point. */
  private async inject(worker: Worker, signal: NodeJS.Signals, point: object | undefined, runs: number) {
    await this.load(worker, runs);
    if (!point) {
      this.callers.begin(worker);
      await delay(this.random() * 60);
      this.ledger.note({ type: "fault", worker: worker.name, signal, point: "random" });
      worker.signal(signal);
      return true;
    }
    let seen = this.ledger.read().length;
    void worker.call("arm", { ...point, signal });
    for (let round = 1; !worker.hasEnded; round++) {
      if (round > 6000) throw new Error(`${worker.name} never reached ${JSON.stringify(point)}.`);
      // Some points are reached only by a new run, and waiting for one is much of a soak.
      if (round % 25 === 1) this.callers.begin(worker);
      await delay(10);
      const fresh = this.ledger.read().slice(seen);
      seen += fresh.length;
      const fault = fresh.find((entry) => entry.type === "fault" && entry.worker === worker.name);
      if (fault) return fault.point !== "poison";
    }
    return this.ledger
      .read()
      .some((entry) => entry.worker === worker.name && entry.type === "fault" && entry.point !== "poison");
  }

  /** One at a time, since on SQLite a process frozen inside a commit holds up all the others. */
  private async freeze(point: object | undefined) {
    await Promise.all(this.thawing);
    const worker = await this.victim();
    await this.inject(worker, "SIGSTOP", point, 3);
    worker.isFrozen = true;
    const thaw = async () => {
      await delay(FREEZE_MS);
      this.ledger.note({ type: "thaw", worker: worker.name, point: point ? "named" : "random" });
      worker.signal("SIGCONT");
      // It is left alive for a moment, to do whatever harm it can.
      await delay(300);
      worker.isFrozen = false;
    };
    this.thawing.push(thaw());
  }
}

async function everyPage<Item>(list: (cursor: string | undefined) => Promise<Page<Item>>) {
  const items: Item[] = [];
  for (let page = await list(undefined); ; page = await list(page.next)) {
    items.push(...page.items);
    if (!page.next) return items;
  }
}

import { setTimeout as delay } from "node:timers/promises";
import { partsOf } from "../../src/hub/parts.js";
import type { AuditEvent, Hub } from "../../src/index.js";
import type { Told } from "./checker.js";
import type { Reply, Worker } from "./fleet.js";

/** After these a caller cannot know, or knows that nothing was saved, and tries again. */
const TRY_AGAIN = ["died", "store_unavailable", "store_locked"];
const FATES = [
  "answer",
  "answer",
  "answer",
  "race",
  "race",
  "race",
  "deadline",
  "deadline",
  "expire",
  "cancel",
] as const;

export type Random = () => number;

export function seeded(seed: number): Random {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
  };
}

export function pick<Item>(random: Random, items: readonly Item[]) {
  return items[Math.floor(random() * items.length)] as Item;
}

/** The programs and people outside: they start runs, answer and cancel through any worker, and remember what they were told. */
export class Callers {
  readonly told: Told[] = [];
  readonly busy = new Set<Promise<void>>();
  started = 0;
  private readonly asked = new Map<string, { promise: Promise<string>; resolve(id: string): void }>();
  private readonly stopping = new AbortController();
  private readonly following: Promise<void>;

  constructor(
    /** It has no flows, so an answer given through it leaves the run to the job queue. */
    private readonly hub: Hub,
    private readonly workers: () => Worker[],
    private readonly seed: number,
  ) {
    this.following = this.follow();
  }

  /** Sees one more run through, in the background. It goes to `favourite` for as long as that one lives. */
  begin(favourite?: Worker) {
    const done = this.seeThrough(this.started++, favourite).finally(() => this.busy.delete(done));
    this.busy.add(done);
  }

  async stop() {
    this.stopping.abort();
    await this.following;
  }

  private async seeThrough(number: number, favourite?: Worker) {
    const random = seeded(this.seed * 1_000_003 + number);
    const fate = pick(random, FATES);
    const deadline = fate === "deadline" || fate === "expire" ? 150 : null;
    const inputs = { stepMs: Math.floor(random() * 20), sleep: random() < 0.2 ? 30 : null, deadline };
    const started = await this.insist(random, favourite, (worker) => worker.call("start", `order-${number}`, inputs));
    if (started.code) return this.unexpected(started);
    const run = started.value as string;
    this.told.push({ what: "started", run });
    const cancelsEarly = fate === "cancel" && random() < 0.3;
    if (cancelsEarly) return this.cancel(random, favourite, run);
    const question = await this.questionOf(run).promise;
    if (fate === "expire") return;
    if (deadline) await delay(random() * deadline * 1.2);
    const others = this.workers().filter((worker) => worker !== favourite);
    const outcome = random() < 0.7 ? "approved" : "rejected";
    const isDirect = random() < 0.25;
    await Promise.all([
      this.answer(random, isDirect ? "direct" : favourite, question, outcome),
      fate === "race" && this.answer(random, others[0], question, outcome === "approved" ? "rejected" : "approved"),
      fate === "race" && this.answer(random, others[1], question, outcome),
      fate === "cancel" && this.cancel(random, pick(random, this.workers()), run),
    ]);
  }

  private async answer(random: Random, through: Worker | "direct" | undefined, question: string, outcome: string) {
    let by = "";
    const reply = await this.insist(random, through === "direct" ? undefined : through, (worker) => {
      // Each try has its own name, so that the decision shows which one counted.
      by = `person-${Math.floor(random() * 1e12)}`;
      if (through !== "direct") return worker.call("answer", question, { by, outcome });
      return this.hub.answer(question, { by, outcome }).then(
        ({ status }) => ({ value: status }),
        ({ code = "internal", message }) => ({ code, message }),
      );
    });
    if (reply.value !== "decided" && reply.code !== "already_settled") return this.unexpected(reply);
    this.told.push({ what: reply.code ? "refused" : "decided", question, by, outcome });
  }

  private async cancel(random: Random, through: Worker | undefined, run: string) {
    const reply = await this.insist(random, through, (worker) => worker.call("cancel", run));
    if (reply.value === "cancelled") this.told.push({ what: "cancelled", run });
    else if (reply.code !== "wrong_status") this.unexpected(reply);
  }

  private async insist(random: Random, first: Worker | undefined, call: (worker: Worker) => Promise<Reply>) {
    for (let worker = first; !this.stopping.signal.aborted; worker = undefined) {
      if (!worker?.isReady) worker = pick(random, this.workers());
      const reply = worker ? await call(worker) : { code: "died" };
      if (!TRY_AGAIN.includes(reply.code ?? "")) return reply;
      await delay(20);
    }
    return { code: "aborted", message: "No worker took the call in time." };
  }

  private unexpected(reply: Reply) {
    this.told.push({ what: "error", message: JSON.stringify(reply) });
  }

  private questionOf(run: string) {
    let waiter = this.asked.get(run);
    if (!waiter) {
      let resolve = (_id: string) => {};
      waiter = { promise: new Promise<string>((found) => (resolve = found)), resolve };
      this.asked.set(run, waiter);
    }
    return waiter;
  }

  /** Questions are found only by following the audit log, so an event that a reader skipped leaves a run stuck. */
  private async follow() {
    const { signal } = this.stopping;
    for (let seq = 0; !signal.aborted; ) {
      try {
        for await (const event of partsOf(this.hub).foundation.audit.follow(seq, signal) as AsyncIterable<AuditEvent>) {
          seq = event.seq;
          if (event.type === "question.asked") this.questionOf(event.runId ?? "").resolve(event.questionId ?? "");
        }
      } catch ({ code, message }) {
        if (!TRY_AGAIN.includes(code)) return this.unexpected({ code, message });
      }
    }
  }
}

import { Gauge, Histogram, Registry } from "prom-client";
import { countFailedDeliveries } from "../../delivery/delivery-table.js";
import { countAllOpen, oldestOpen } from "../../questions/question-queries.js";
import { countRuns, countUntaken } from "../../runs/run-table.js";
import type { Foundation } from "../../store/foundation.js";

const STALLED_AFTER_MS = 60_000;

/** Gauges are read from the store at each scrape, so every server on a store reports the same. */
export class Metrics {
  private readonly registry = new Registry();
  readonly contentType = this.registry.contentType;
  private readonly requests = new Histogram({
    name: "handraise_http_request_seconds",
    help: "Time until a response begins.",
    labelNames: ["method", "route", "status"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 30],
    registers: [this.registry],
  });

  constructor({ store, clock }: Foundation) {
    this.gauge("questions_open", "Questions that wait for an answer.", () => countAllOpen(store));
    this.gauge("oldest_open_question_seconds", "The age of the oldest open question.", async () => {
      const askedAt = (await oldestOpen(store))?.created_at;
      return (clock.now() - (askedAt ?? clock.now())) / 1000;
    });
    for (const status of ["running", "waiting", "failed"] as const) {
      this.gauge(`runs_${status}`, `Runs that are ${status}.`, () => countRuns(store, status));
    }
    this.gauge("runs_stalled", "Runs that could continue, and that no process has taken for a minute.", () =>
      countUntaken(store, clock.now() - STALLED_AFTER_MS),
    );
    this.gauge("deliveries_failed", "Messages that a channel has given up on.", () => countFailedDeliveries(store));
    this.gauge("resident_memory_bytes", "The memory of this process.", async () => process.memoryUsage.rss());
  }

  observe(labels: { method: string; route: string; status: number }, milliseconds: number): void {
    this.requests.observe(labels, milliseconds / 1000);
  }

  text(): Promise<string> {
    return this.registry.metrics();
  }

  private gauge(name: string, help: string, read: () => Promise<number>): void {
    const collect = async (): Promise<void> => gauge.set(await read());
    const gauge: Gauge = new Gauge({ name: `handraise_${name}`, help, collect, registers: [this.registry] });
  }
}

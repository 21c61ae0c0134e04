import { Gauge, Histogram, Registry } from "prom-client";
import { isStoreFault } from "../../base/errors.js";
import { countFailedDeliveries } from "../../delivery/delivery-table.js";
import type { HubParts } from "../../hub/parts.js";
import { countAllOpen, countOpenOfNamedTenants, oldestOpen } from "../../questions/question-queries.js";
import { countRuns, countUntaken } from "../../runs/run-table.js";
import { findLateJobs } from "../../store/health.js";

const STALLED_AFTER_MS = 60_000;

/** Gauges are read at each scrape. Those that come from the store are the same on every server, and absent if it is away. */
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

  constructor({ foundation: { store, clock }, health, dispatcher }: HubParts) {
    this.gauge("store_writable", "1 while this process can commit to the store, and otherwise 0.", async () =>
      (await health.storeFault()) ? 0 : 1,
    );
    this.gauge("jobs_late", "Timers, messages and runs that are over 5 seconds late.", async () =>
      (await findLateJobs(store)).reduce((sum, { count }) => sum + count, 0),
    );
    this.gauge("oldest_late_job_seconds", "How late the latest of those is.", async () =>
      Math.max(0, ...(await findLateJobs(store)).map(({ since }) => (clock.now() - since) / 1000)),
    );
    this.gauge(
      "tasks_stalled",
      "Flows, channels and other tasks whose places here are all held by slow work.",
      async () => health.stalledTasks().length,
    );
    this.gauge(
      "channels_down",
      "Channels on which every message from this process fails.",
      async () => dispatcher.channelsDown().length,
    );
    this.gauge("questions_open", "Questions that wait for an answer.", () => countAllOpen(store));
    this.gauge("tenants_questions_open", "The same for all named tenants together.", () =>
      countOpenOfNamedTenants(store),
    );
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
    const collect = async (): Promise<void> => {
      try {
        gauge.set(await read());
      } catch (error) {
        if (!isStoreFault(error)) throw error;
        gauge.remove();
      }
    };
    const gauge: Gauge = new Gauge({ name: `handraise_${name}`, help, collect, registers: [this.registry] });
  }
}

import { Gauge, Histogram, Registry } from "prom-client";
import type { Foundation } from "../../store/foundation.js";

const OPEN = "FROM questions WHERE status = 'open'";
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
    const value = async (sql: string, ...params: number[]): Promise<number | null> =>
      (await store.get<{ value: number | null }>(sql, params))?.value ?? null;
    const count = async (from: string, ...params: number[]): Promise<number> =>
      Number(await value(`SELECT count(*) AS value ${from}`, ...params));
    this.gauge("questions_open", "Questions that wait for an answer.", () => count(OPEN));
    this.gauge("oldest_open_question_seconds", "The age of the oldest open question.", async () => {
      const askedAt = await value(`SELECT created_at AS value ${OPEN} ORDER BY num LIMIT 1`);
      return (clock.now() - (askedAt ?? clock.now())) / 1000;
    });
    for (const status of ["running", "waiting", "failed"]) {
      this.gauge(`runs_${status}`, `Runs that are ${status}.`, () => count(`FROM runs WHERE status = '${status}'`));
    }
    this.gauge("runs_stalled", "Runs that could continue, and that no process has taken for a minute.", () =>
      count("FROM runs WHERE status = 'running' AND holder IS NULL AND updated_at < ?", clock.now() - STALLED_AFTER_MS),
    );
    this.gauge("deliveries_failed", "Messages that a channel has given up on.", () =>
      count("FROM deliveries WHERE status = 'failed'"),
    );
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

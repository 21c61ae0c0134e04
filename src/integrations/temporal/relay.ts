import type { Client } from "@temporalio/client";
import type { HubApi } from "../../hub/types.js";
import { SETTLED_SIGNAL } from "./contract.js";

/** Through `connect()`, each watch is an open request. */
const MOST_WATCHED = 500;

/** Tells workflows at once that their question is settled. It keeps nothing: their own checks find what it misses. */
export class Relay {
  private readonly watches = new Map<string, AbortController>();

  constructor(
    private readonly hub: HubApi,
    private readonly client: Client,
  ) {}

  watch(questionId: string, { workflowId, runId }: { workflowId: string; runId: string }): void {
    // After a reset, another run waits for the same question.
    const name = `${questionId} ${runId}`;
    if (this.watches.has(name)) return;
    const [oldest] = this.watches;
    if (oldest && this.watches.size >= MOST_WATCHED) {
      oldest[1].abort();
      this.watches.delete(oldest[0]);
    }
    const watch = new AbortController();
    this.watches.set(name, watch);
    void this.hub
      .waitFor(questionId, { signal: watch.signal })
      .then(() => this.client.workflow.getHandle(workflowId, runId).signal(SETTLED_SIGNAL, questionId))
      // The run has ended, or its next check will meet the same fault and report it.
      .catch(() => {})
      .finally(() => watch.signal.aborted || this.watches.delete(name));
  }
}

import { setMaxListeners } from "node:events";
import { randomIds } from "../base/ids.js";
import { resolveLimits } from "../base/limits.js";
import { type Logger, stderrLogger } from "../base/logger.js";
import { ChannelStates } from "../delivery/channel-states.js";
import { InProcessRetries } from "../delivery/in-process-retries.js";
import { Registry } from "../delivery/registry.js";
import { restoreFlows } from "../formats/load.js";
import { Models } from "../models/models.js";
import { SettlementWatch } from "../questions/settlement-watch.js";
import type { Listeners } from "../runs/emitter.js";
import { HeldRuns } from "../runs/held-runs.js";
import { Programs, type ProgramsOptions } from "../runs/programs.js";
import { AuditLog } from "../store/audit-log.js";
import type { Store } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { Health } from "../store/health.js";
import { Jobs } from "../store/jobs.js";
import { Sealer } from "../store/proof/sealer.js";
import { storeOf } from "../store/tenants.js";
import type { HubOptions } from "./types.js";

/** What there is one of in a hub, because it holds timers, connections or the code of flows. All tenants share it. */
export interface Runtime {
  /** The default tenant's. */
  readonly foundation: Foundation;
  /** Aborts `foundation.closed`. */
  readonly closing: AbortController;
  readonly models: Models;
  readonly listeners: Listeners;
  readonly registry: Registry;
  readonly channelStates: ChannelStates;
  /** Only in a hub that takes no stored jobs, such as a command's. */
  readonly inProcessRetries: InProcessRetries | undefined;
  readonly watch: SettlementWatch;
  readonly programs: Programs;
  readonly heldRuns: HeldRuns;
  readonly health: Health;
  readonly sealer: Sealer;
}

/** `onFlow` is not called before `assemble` has built the services. */
export function createRuntime(store: Store, options: HubOptions, onFlow: ProgramsOptions["onFlow"]): Runtime {
  const { logger: log = stderrLogger, jobs: mode = "all", concurrency = 100 } = options;
  const limits = resolveLimits(options.limits);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const sealer = new Sealer(store, log);
  const foundation: Foundation = {
    store,
    clock: store.clock,
    realNow: () => (options.clock ? Date : store.clock).now(),
    jobs: new Jobs(store, log, mode, concurrency),
    audit: new AuditLog(store, sealer),
    limits,
    log,
    newId: randomIds(),
    closed: closing.signal,
  };
  const models = new Models({
    model: options.model,
    embedder: options.embedder,
    modelApprovals: options.modelApprovals,
  });
  const channelStates = new ChannelStates(foundation);
  const registry = new Registry(foundation);
  const inProcessRetries = mode === "caused" ? new InProcessRetries(foundation) : undefined;
  const watch = new SettlementWatch(foundation);
  const programs = new Programs(store, {
    load: (source) => restoreFlows(source, { limits }),
    restore: options.restoreFlows ?? true,
    allowCode: options.allowCode === true,
    onFlow,
  });
  const heldRuns = new HeldRuns(concurrency);
  const health = new Health(store, log, [foundation.jobs.places, heldRuns.places]);
  return {
    foundation,
    closing,
    models,
    listeners: new Map(),
    registry,
    channelStates,
    inProcessRetries,
    watch,
    programs,
    heldRuns,
    health,
    sealer,
  };
}

/** The foundation of a named tenant's services. Whatever they read, write, enqueue or record is this tenant's. */
export function foundationOf({ foundation, sealer }: Runtime, tenant: string): Foundation {
  const store = storeOf(foundation.store, tenant);
  const naming =
    (level: keyof Logger): Logger["info"] =>
    (fields, message) =>
      foundation.log[level]({ ...fields, tenant }, message);
  const log = { info: naming("info"), warn: naming("warn"), error: naming("error") };
  return { ...foundation, store, audit: new AuditLog(store, sealer), log };
}

import { setMaxListeners } from "node:events";
import { randomIds } from "../base/ids.js";
import { resolveLimits } from "../base/limits.js";
import { stderrLogger } from "../base/logger.js";
import { InProcessRetries } from "../delivery/in-process-retries.js";
import { Registry } from "../delivery/registry.js";
import { restoreFlows } from "../formats/load.js";
import { Models } from "../models/models.js";
import { SettlementWatch } from "../questions/settlement-watch.js";
import { Emitter } from "../runs/emitter.js";
import { Engine } from "../runs/engine.js";
import { Programs, type ProgramsOptions } from "../runs/programs.js";
import type { RunServices } from "../runs/run-host.js";
import { AuditLog } from "../store/audit-log.js";
import type { Store } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { Health } from "../store/health.js";
import { Jobs } from "../store/jobs.js";
import type { HubOptions } from "./types.js";

/** What there is one of in a hub, because it holds timers, connections or the code of flows. */
export interface Runtime {
  readonly foundation: Foundation;
  /** Aborts `foundation.closed`. */
  readonly closing: AbortController;
  readonly models: Models;
  readonly emitter: Emitter;
  readonly registry: Registry;
  /** Only in a hub that takes no stored jobs, such as a command's. */
  readonly inProcessRetries: InProcessRetries | undefined;
  readonly watch: SettlementWatch;
  readonly programs: Programs;
  readonly engine: Engine;
  readonly health: Health;
}

/** How the runtime reaches what is built after it. Neither is called before `assemble` has built all of that. */
interface Callbacks {
  services(): RunServices;
  onFlow: ProgramsOptions["onFlow"];
}

export function createRuntime(store: Store, options: HubOptions, { services, onFlow }: Callbacks): Runtime {
  const { logger: log = stderrLogger, jobs: mode = "all", concurrency = 100 } = options;
  const limits = resolveLimits(options.limits);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const foundation: Foundation = {
    store,
    clock: store.clock,
    jobs: new Jobs(store, log, mode, concurrency),
    audit: new AuditLog(store),
    limits,
    log,
    newId: randomIds(),
    closed: closing.signal,
  };
  const models = new Models({ model: options.model, embedder: options.embedder });
  const emitter = new Emitter(log);
  const registry = new Registry(foundation);
  const inProcessRetries = mode === "caused" ? new InProcessRetries(foundation) : undefined;
  const watch = new SettlementWatch(foundation);
  const programs = new Programs(store, {
    load: (source) => restoreFlows(source, { limits }),
    restore: options.restoreFlows ?? true,
    allowCode: options.allowCode === true,
    onFlow,
  });
  const engine = new Engine(foundation, programs, emitter, services);
  const health = new Health(store, log, [foundation.jobs.places, engine.places]);
  return { foundation, closing, models, emitter, registry, inProcessRetries, watch, programs, engine, health };
}

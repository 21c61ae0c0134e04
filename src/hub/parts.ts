import { setMaxListeners } from "node:events";
import { installAgents } from "../agents/install.js";
import { HandraiseError } from "../base/errors.js";
import { randomIds } from "../base/ids.js";
import { resolveLimits } from "../base/limits.js";
import { stderrLogger } from "../base/logger.js";
import { refuseUnknownKeys } from "../base/options.js";
import type { ChannelService } from "../channels/channel-service.js";
import { installChannels } from "../channels/install.js";
import { programOf } from "../flows/flow.js";
import { restoreFlows } from "../formats/load.js";
import { installAutopilot } from "../learning/autopilot/install.js";
import { installLessons } from "../learning/lessons/install.js";
import { installModels } from "../models/install.js";
import { installPeople } from "../people/install.js";
import { Questions } from "../questions/questions.js";
import { toMaskedRecord } from "../questions/stored-question.js";
import { Engine } from "../runs/engine.js";
import type { SourceLoader } from "../runs/program.js";
import { Runs } from "../runs/runs.js";
import type { StepServices } from "../runs/step-services.js";
import { AuditLog } from "../store/audit-log.js";
import type { Store } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { Jobs } from "../store/jobs.js";
import type { Hub, HubOptions } from "./types.js";

/** What stands behind a hub's public face, for the server, the command line and operations. */
export interface HubParts {
  readonly foundation: Foundation;
  readonly questions: Questions;
  readonly runs: Runs;
  readonly services: StepServices;
  readonly channels: ChannelService;
  /** Aborts `foundation.closed`. */
  readonly closing: AbortController;
}

/** Registered, because a server may be handed a hub from another copy of this package. */
export const PARTS: unique symbol = Symbol.for("handraise.hub-parts");

const OPTIONS: ReadonlyArray<keyof HubOptions> = [
  "store",
  "flows",
  "channels",
  "model",
  "embedder",
  "lessons",
  "routing",
  "publicUrl",
  "clock",
  "limits",
  "logger",
  "jobs",
  "concurrency",
  "restoreFlows",
  "allowCode",
];

export function partsOf(hub: Hub): HubParts {
  const parts = (hub as Partial<Record<typeof PARTS, HubParts>>)?.[PARTS];
  if (!parts) throw new HandraiseError("invalid_input", "That is not a hub. Pass what `await open()` gives.");
  return parts;
}

export function checkHubOptions(options: HubOptions): void {
  refuseUnknownKeys(options, OPTIONS, "open()", "invalid_config");
  const { jobs = "all", concurrency = 1, flows = [], channels = [] } = options;
  const refuse = (message: string): never => {
    throw new HandraiseError("invalid_config", message);
  };
  if (!["all", "caused", "none"].includes(jobs)) refuse('jobs must be "all", "caused" or "none".');
  if (!Number.isInteger(concurrency) || concurrency < 1) refuse("concurrency must be a whole number, 1 or more.");
  if (!Array.isArray(flows) || !Array.isArray(channels)) refuse("flows and channels must be lists.");
}

/** Wires the services to each other. Nothing runs until the jobs and the engine are started. */
export async function assemble(store: Store, options: HubOptions): Promise<HubParts> {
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
  const questions = new Questions(foundation);
  // Each install below adds its own services.
  const services = { foundation, questions } as StepServices;
  const load: SourceLoader = (source) => restoreFlows(source, { limits });
  const engine = new Engine(services, {
    load,
    restore: options.restoreFlows ?? true,
    allowCode: options.allowCode === true,
  });
  const runs = new Runs(engine);

  const { model, embedder } = options;
  installModels(services, {
    model,
    embedder,
    gateModel: async (question) => (await runs.programs.stepOf(question))?.review?.model,
  });
  installLessons(services, options.lessons);
  installAutopilot(services);
  installAgents(services, (question) => runs.programs.stepOf(question));
  const people = installPeople(questions, options.routing, async (roster, name) =>
    (await import("../people/import/read-roster.js")).readRoster(roster, name),
  );
  Object.assign(services, { people });
  questions.lifecycle.seams.observers.push((tx, { type, question }) => {
    if (type !== "asked" && type !== "settled") return;
    tx.afterCommit(() => engine.emitter.emit(`question.${type}`, () => ({ question: toMaskedRecord(question) })));
  });
  const channels = await installChannels(foundation, questions, runs, options);
  for (const flow of options.flows ?? []) runs.programs.add(programOf(flow));
  return { foundation, questions, runs, services, channels, closing };
}

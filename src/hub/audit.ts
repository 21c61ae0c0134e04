import { isStoreFault } from "../base/errors.js";
import { refuseUnknownKeys } from "../base/options.js";
import type { AuditEvent, AuditFilter } from "../store/audit-log.js";
import type { Store } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { Page } from "../store/paging.js";
import { readCheckpoints, takeCheckpoint } from "../store/proof/checkpoints.js";
import { earlierEvents, sealEvents } from "../store/proof/seals.js";
import type { AuditProblem, EventCounts } from "../store/proof/verify-events.js";

/** The counts are of what was found to fit, before any problem. */
export interface Verification extends EventCounts {
  ok: boolean;
  problem: AuditProblem | null;
  questions: number;
  checkpoints: number;
}

export interface AuditApi {
  /** Oldest first. */
  list(filter?: AuditFilter): Promise<Page<AuditEvent>>;
  /** One line that vouches for the whole log so far. Keep it where those who can write to the store cannot. */
  checkpoint(): Promise<string>;
  /** Checks every event, and every question against its events. `against` is text with checkpoints on its lines. */
  verify(options?: { against?: string }): Promise<Verification>;
}

export function auditApi(foundation: () => Foundation): AuditApi {
  return {
    list: (filter) => foundation().audit.list(filter),
    checkpoint: () => takeCheckpoint(foundation().store),
    verify: (options) => verify(foundation().store, options),
  };
}

/** Seals what an upgrade or the import of an older export has left to seal. It costs any other store one read. */
export async function finishUpgrade(store: Store): Promise<void> {
  const earlier = await earlierEvents.find(store, {});
  if (earlier) await (await import("../questions/verify-questions.js")).sealEarlierEvents(store, earlier.last_seq);
}

async function verify(store: Store, options: { against?: string } = {}): Promise<Verification> {
  refuseUnknownKeys(options, ["against"], "The options of verify", "invalid_input");
  const checkpoints = options.against === undefined ? [] : readCheckpoints(options.against, store.tenant);
  const { EventVerifier } = await import("../store/proof/verify-events.js");
  const { verifyQuestions } = await import("../questions/verify-questions.js");
  // A store that cannot be written can still be verified.
  await sealEvents(store).catch((error: unknown) => {
    if (!isStoreFault(error)) throw error;
  });
  return store.snapshot(async (snapshot) => {
    const verifier = new EventVerifier(snapshot);
    const inEvents = await verifier.firstProblem(checkpoints);
    const { questions, problem = null } = inEvents
      ? { questions: 0, problem: inEvents }
      : await verifyQuestions(snapshot);
    return { ok: problem === null, problem, ...verifier.counts, questions, checkpoints: checkpoints.length };
  });
}

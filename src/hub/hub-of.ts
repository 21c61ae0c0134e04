import { parseDuration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { programOf } from "../flows/flow.js";
import { loadAttachment } from "../questions/attachments.js";
import { historyFrom } from "../runs/run-records.js";
import { auditApi } from "./audit.js";
import { type HubParts, PARTS } from "./parts.js";
import { shutDown, whenIdle } from "./shutdown.js";
import { checkTenant } from "./tenant-cache.js";
import type { Hub, QuestionsApi, RunsApi } from "./types.js";

/** The default tenant's hub, which can also close the store and reach the other tenants. */
export function hubOf(parts: HubParts): Hub {
  let closed: Promise<void> | undefined;
  const hub = interfaceOf(() => parts, {
    tenant: (name) => tenantHub(parts, checkTenant(name)),
    close: async ({ timeout = "10s" } = {}) => {
      closed ??= shutDown(parts, parseDuration(timeout, "timeout"));
      await closed;
    },
  });
  // These parts never change, so its fields are plain values, which a program may wrap or replace.
  return Object.defineProperty({ ...hub }, PARTS, { value: parts });
}

/** It looks its parts up for each call, so whoever keeps it does not keep those in memory. */
function tenantHub({ tenants }: HubParts, name: string): Hub {
  const hub = interfaceOf(() => tenants.get(name), {
    tenant: (other) => {
      if (checkTenant(other) === name) return hub;
      throw new HandraiseError(
        "forbidden",
        `This hub is the tenant "${name}"'s. Ask the one that open() gave for another.`,
      );
    },
    close: async () => {},
  });
  return hub;
}

function interfaceOf(parts: () => HubParts, own: Pick<Hub, "tenant" | "close">): Hub {
  const hub: Omit<Hub, keyof typeof SERVICES> = {
    ask: ((question) => parts().questions.ask(question)) as Hub["ask"],
    answer: (id, answer) => parts().answering.answer(id, answer),
    waitFor: (id, limits) => parts().questions.waitFor(id, limits),
    withdraw: (id, options) => parts().questions.withdraw(id, options),
    start: async (flow, inputs, options) =>
      parts().runs.start(typeof flow === "string" ? flow : programOf(flow), inputs as Record<string, unknown>, options),
    erase: async (request) => (await import("../erasure/erase.js")).erase(parts(), request),
    questions: questionsApi(parts),
    runs: runsApi(parts),
    stats: async (query) => {
      const { foundation, lifecycle, people } = parts();
      return (await import("../stats/read-stats.js")).readStats(foundation, lifecycle, people, query);
    },
    audit: auditApi(() => parts().foundation),
    on: (type, listener) => parts().emitter.on(type, listener),
    idle: () => whenIdle(parts()),
    ...own,
  };
  for (const [field, service] of Object.entries(SERVICES)) {
    Object.defineProperty(hub, field, { get: () => parts()[service], enumerable: true, configurable: true });
  }
  return Object.defineProperty(hub, PARTS, { get: parts }) as Hub;
}

/** The fields of a hub that are a service as it is. */
const SERVICES = {
  flows: "pausedFlows",
  rules: "rules",
  grants: "grants",
  oversight: "oversight",
  lessons: "lessons",
  people: "people",
  autopilot: "autopilot",
  channels: "channels",
} as const satisfies { [Field in keyof Hub]?: ServiceFor<Hub[Field]> };

type ServiceFor<Api> = { [Name in keyof HubParts]: HubParts[Name] extends Api ? Name : never }[keyof HubParts];

function questionsApi(parts: () => HubParts): QuestionsApi {
  return {
    get: (id) => parts().questions.get(id),
    list: (filter) => parts().questions.list(filter),
    history: async (id) => {
      const questionId = (await parts().lifecycle.load(id)).id;
      return historyFrom([parts().foundation.audit.all({ questionId })]);
    },
    deliveries: async (id) => parts().outbox.list((await parts().lifecycle.load(id)).id),
    preview: (id, text) => parts().answering.preview(id, text),
    reveal: (id, actor) => parts().handling.reveal(id, actor),
    claim: (id, actor) => parts().handling.claim(id, actor),
    release: (id, actor) => parts().handling.release(id, actor),
    decline: (id, actor) => parts().handling.decline(id, actor),
    handOver: (id, actor) => parts().handling.handOver(id, actor),
    comment: (id, comment) => parts().handling.comment(id, comment),
    spend: (id, options) => parts().executions.spend(id, options),
    report: (id, report) => parts().executions.report(id, report),
    attachment: (id) => loadAttachment(parts().foundation.store, id),
  };
}

function runsApi(parts: () => HubParts): RunsApi {
  return {
    get: (id) => parts().runs.get(id),
    list: (filter) => parts().runs.list(filter),
    state: (id) => parts().runs.state(id),
    history: (id) => parts().runs.history(id),
    wait: (id, limits) => parts().runs.wait(id, limits),
    resume: (id) => parts().runs.resume(id),
    retry: (id, options) => parts().runs.retry(id, options),
    cancel: (id, options) => parts().runs.cancel(id, options),
  };
}

import { join } from "node:path";
import { defineFlow } from "../../src/index.js";
import { openHub, tempFolder } from "./hubs.js";

/** A hub on a file. `restart` closes it, which finishes its background work, and opens another on the same store. */
export async function openRestartable(options = {}) {
  const settings = { store: join(tempFolder(), "store.db"), ...options };
  const it = {
    store: settings.store,
    hub: await openHub(settings),
    async restart(changes = {}) {
      await it.hub.close();
      it.hub = await openHub({ ...settings, ...changes });
    },
    /** Answers, and gives the run when it next waits or ends. */
    async answer(question, answer) {
      await it.hub.answer(question.id, { by: "p1", ...answer });
      return it.hub.runs.wait(question.runId);
    },
    events: async (type) => (await it.hub.audit.list({ type })).items,
  };
  return it;
}

/** Starts a flow of one step. */
export async function startStep(step, options = {}, stepOptions = {}) {
  const flow = defineFlow("shop").start("work", step, stepOptions);
  const it = await openRestartable({ flows: [flow], ...options });
  return Object.assign(it, { flow, run: await it.hub.start(flow) });
}

export const call = (name, args) => ({ calls: [{ name, args }] });
export const toolResults = (request) =>
  request.messages.filter(({ role }) => role === "tool").map(({ content }) => content);

// One worker of the fault suite: a hub of the built package that takes orders from its parent, and dies or freezes on cue.
import { subscribe } from "node:diagnostics_channel";
import { openSync, writeSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { defineFlow, open, or } from "../../dist/index.js";
import { FAULT_CHANNEL } from "../../dist/store/fault-points.js";

const [store, ledgerPath, worker, host] = process.argv.slice(2);
// Under another host name, no process can look whether this one is alive, so only its lease speaks for it.
if (host) os.hostname = () => host;
syncBuiltinESMExports();

const ledger = openSync(ledgerPath, "a");
const note = (entry) => writeSync(ledger, `${JSON.stringify({ ...entry, worker, at: Date.now() })}\n`);
let executions = 0;

/** The outside effect. Its token tells this execution from any other of the same step. */
async function effect(step, { runId, state }, key) {
  const token = `${worker}.${++executions}`;
  note({ type: "effect", run: runId, step, key, token });
  await delay(state.stepMs);
  return { [step]: token };
}

const order = defineFlow("order")
  .start("prepare", (context) => effect("prepare", context, context.idempotencyKey))
  .listen(
    "review",
    "prepare",
    async (context) => ({ ...context.input, ...(await effect("review", context, context.idempotencyKey)) }),
    {
      humanFeedback: {
        message: "Pay this order?",
        outcomes: ["approved", "rejected"],
        dynamic: (_draft, { state }) => (state.deadline ? { deadline: state.deadline, onExpiry: "rejected" } : {}),
      },
    },
  )
  .listen("pay", "approved", async (context) => {
    const paid = await context.once("pay", ({ idempotencyKey }) => effect("pay", context, idempotencyKey));
    if (context.state.sleep) await context.sleep(context.state.sleep);
    return { ...context.input.output, ...paid };
  })
  .listen("refuse", "rejected", async (context) => ({
    ...context.input.output,
    ...(await effect("refuse", context, context.idempotencyKey)),
  }))
  .listen("finish", or("pay", "refuse"), async (context) => ({
    ...context.input,
    ...(await effect("finish", context, context.idempotencyKey)),
  }));

/** It kills whichever process runs it. */
const poison = defineFlow("poison").start("crash", () => {
  note({ type: "fault", signal: "SIGKILL", point: "poison" });
  process.kill(process.pid, "SIGKILL");
});

/** An endpoint that takes every message and never replies. */
const hanging = {
  name: "hanging",
  events: ["question.asked"],
  publish() {
    note({ type: "hang" });
    return new Promise(() => {});
  },
};

let armed;
subscribe(FAULT_CHANNEL, ({ moment, events }) => {
  if (armed?.moment !== moment || !(armed.event === "other" ? events.length === 0 : events.includes(armed.event)))
    return;
  const { signal, event } = armed;
  armed = undefined;
  note({ type: "fault", signal, point: `${moment} ${event}` });
  process.kill(process.pid, signal);
});
process.on("SIGCONT", () => note({ type: "awake" }));
process.on("disconnect", () => process.exit());

const complain = (_fields, message) => note({ type: "log", message });
const logger = { info() {}, warn: complain, error: complain };
let hub;
// As a supervisor would, while the database is restarting.
while (!hub) {
  hub = await open({ store, flows: [order, poison], channels: [hanging], concurrency: 50, logger }).catch((error) => {
    if (error.code !== "store_unavailable" && error.code !== "store_locked") throw error;
    return delay(200);
  });
}
const orders = {
  start: async (key, inputs) => (await hub.start(order, inputs, { key, wait: false })).id,
  answer: async (id, answer) => (await hub.answer(id, answer)).status,
  cancel: async (id) => (await hub.runs.cancel(id)).status,
  arm: (fault) => {
    armed = fault;
  },
};
process.on("message", async ({ id, name, args }) => {
  try {
    process.send({ id, value: await orders[name](...args) });
  } catch (error) {
    process.send({ id, code: error.code ?? "internal", message: error.message });
  }
});
process.send({ ready: true });
